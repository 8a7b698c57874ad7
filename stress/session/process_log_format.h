/* The file in which every process of a run says how it was started, whether or not it has a runtime. The
 * command writes the header, and the preloaded library appends the records. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define COALMINE_PROCESS_LOG_VARIABLE "COALMINE_PROCESS_LOG"

/* Beside the log is a file of the variables that the command adds, each ending in a zero byte. */
#define COALMINE_VARIABLES_SUFFIX "-variables"

/* Whether the command extends this NAME=VALUE after a colon. If not, it puts a value aside as COALMINE_NAME.
 */
static inline bool coalmine_is_list_variable(const char* variable) {
  return strncmp(variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0 ||
         strncmp(variable + 1, "SAN_OPTIONS=", strlen("SAN_OPTIONS=")) == 0;
}

struct coalmine_file_id {
  uint64_t device, inode;
};

enum { COALMINE_MOST_INHERITED = 1024 };

struct coalmine_log_header {
  struct coalmine_file_id input;  /* the pipe that feeds the command, if one does */
  struct coalmine_file_id output; /* the file that holds its output back, if one does */
  uint32_t offers_restarts;

  /* XXH64 of each NAME=VALUE in the user's environment, so that those values never reach the disk. */
  uint32_t inherited_count;
  uint64_t inherited[COALMINE_MOST_INHERITED];
};

enum coalmine_log_event { COALMINE_STARTED, COALMINE_FORKED, COALMINE_ASKS_TO_RESTART };

enum coalmine_input_kind {
  COALMINE_INPUT_BYTES, /* what it had waiting, which may be nothing */
  COALMINE_INPUT_FILE,  /* a path */
  COALMINE_INPUT_SHARED /* the header's pipe */
};

/* The second is the status with which the agent ends a process at a stale use. */
enum { COALMINE_NO_OUTCOME = -1, COALMINE_STALE_USE_EXIT = 139 };

/* After a start come strings that each end in a zero byte: the program's path, the directory, the arguments
 * and the variables, with only the name of one that is inherited. Then comes the input. */
struct coalmine_log_record {
  uint32_t size; /* with all that follows it; a multiple of 8 */
  uint32_t event;
  int32_t pid;
  int32_t origin; /* the pid of the process that was started: this one, or the one that it was forked from */
  uint32_t argument_count, variable_count, input_kind, input_size;
  double start_time;

  /* Filled in later: the exit status, or the command's answer, 0 or 1, to a request. */
  double end_time;
  int32_t outcome;
};
