/* Logs how each process starts and ends, so that the command can run a failing one again by itself. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "stress/agent/preload/inheritance.h"
#include "stress/agent/preload/restart.h"

enum {
  PAGE_SIZE = 4096,
  LARGEST_LOG = 1 << 30,
  MOST_INPUT = 1 << 16,
  INPUT_PATIENCE_MS = 3, /* a runner writes a short input just after it starts the process */
  ANSWER_PATIENCE_MS = 10000,
};

typedef struct coalmine_log_record Record;

static char log_path[PATH_MAX];
static pid_t origin;
static void (*next_exit)(int);

/* It is mapped, because a program may have given up the right to open files by the time that it ends. */
static volatile Record* own_record;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A write beyond a limit on the size of files would kill the process, and others may lengthen the log
 * meanwhile. */
static int open_log(void) {
  struct rlimit size;
  const bool is_limited = getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur < LARGEST_LOG;
  return is_limited ? -1 : open(log_path, O_RDWR | O_APPEND | O_CLOEXEC);
}

/* Closes the log. Gives the record's place in it, or null. */
static volatile Record* append(int log, Record* record) {
  record->pid = getpid();
  record->origin = origin;
  record->start_time = now();
  record->outcome = COALMINE_NO_OUTCOME;
  const off_t start =
      write(log, record, record->size) == record->size ? lseek(log, 0, SEEK_CUR) - record->size : -1;
  const off_t within = start % PAGE_SIZE;
  char* pages = start < 0 ? MAP_FAILED
                          : mmap(NULL, within + sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED, log,
                                 start - within);
  close(log);
  return pages == MAP_FAILED ? NULL : (Record*)(pages + within);
}

static volatile Record* log_event(enum coalmine_log_event event) {
  const int callers_errno = errno;
  volatile Record* record = append(open_log(), &(Record){.size = sizeof(Record), .event = event});
  errno = callers_errno;
  return record;
}

static void log_fork(void) { own_record = log_event(COALMINE_FORKED); }

static void log_end(int status, void* unused) {
  (void)unused;
  if (!own_record) return;
  own_record->end_time = now();
  own_record->outcome = status & 0xff;
}

static bool is_told_to_restart(void) {
  volatile Record* request = log_event(COALMINE_ASKS_TO_RESTART);
  for (int waited = 0; request && request->outcome == COALMINE_NO_OUTCOME && waited < ANSWER_PATIENCE_MS;
       ++waited)
    poll(NULL, 0, 1);
  return request && request->outcome == 1;
}

__attribute__((visibility("default"))) void _exit(int status) {
  if (status == COALMINE_STALE_USE_EXIT && can_restart() && is_told_to_restart()) restart();
  log_end(status, NULL);
  if (next_exit) next_exit(status);
  for (;;) syscall(SYS_exit_group, status);
}

static bool is_this_program(const char* path) {
  struct stat named;
  struct stat running;
  return path && stat(path, &named) == 0 && stat("/proc/self/exe", &running) == 0 &&
         is_file((struct coalmine_file_id){running.st_dev, running.st_ino}, &named);
}

/* The path by which it was run, since a link's name can matter. For a script that is the first argument.
 * Empty if the dynamic loader was run by name. */
static void write_program(char* to, const char* first_argument) {
  const char* executed = (const char*)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
  if (getauxval(AT_BASE) == 0) return;
  if (is_this_program(executed)) {
    stpcpy(to, executed);
  } else if (strchr(first_argument, '/') && is_this_program(first_argument)) {
    stpcpy(to, first_argument);
  } else if (readlink("/proc/self/exe", to, PATH_MAX - 1) < 0) {
    *to = 0;
  }
}

static bool is_inherited(const char* variable, const struct coalmine_log_header* header) {
  const uint64_t hash = XXH64(variable, strlen(variable), 0);
  for (uint32_t i = 0; i < header->inherited_count; ++i) {
    if (header->inherited[i] == hash) return true;
  }
  return false;
}

/* Copies what is in the pipe, and leaves it there. */
static ssize_t peek_at_pipe(char* to) {
  int copy[2];
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, INPUT_PATIENCE_MS) <= 0 || pipe2(copy, O_NONBLOCK) != 0) return 0;
  const ssize_t size =
      tee(STDIN_FILENO, copy[1], MOST_INPUT, SPLICE_F_NONBLOCK) > 0 ? read(copy[0], to, MOST_INPUT) : 0;
  close(copy[0]);
  close(copy[1]);
  return size;
}

static void write_input(char* to, Record* record, const struct coalmine_log_header* header) {
  struct stat input;
  ssize_t size = 0;
  if (fstat(STDIN_FILENO, &input) != 0) return;
  if (is_file(header->input, &input)) {
    record->input_kind = COALMINE_INPUT_SHARED;
  } else if (S_ISFIFO(input.st_mode)) {
    size = peek_at_pipe(to);
  } else if (S_ISREG(input.st_mode)) {
    const off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    const bool has_path = start == 0 && input.st_nlink > 0;
    record->input_kind = has_path ? COALMINE_INPUT_FILE : COALMINE_INPUT_BYTES;
    size = has_path ? readlink("/proc/self/fd/0", to, PATH_MAX) : pread(STDIN_FILENO, to, MOST_INPUT, start);
  }
  record->input_size = size > 0 ? size : 0;
}

static void log_start(int log, const struct coalmine_log_header* header, char** arguments, char** variables) {
  const size_t capacity = sizeof(Record) + (size_t)2 * PATH_MAX + size_of_strings(arguments) +
                          size_of_strings(variables) + MOST_INPUT;
  Record* record = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (record == MAP_FAILED) {
    close(log);
    return;
  }
  char* program = (char*)(record + 1);
  write_program(program, arguments[0]);
  char* directory = strchr(program, 0) + 1;
  if (!getcwd(directory, PATH_MAX)) *directory = 0;
  char* end = strchr(directory, 0) + 1;
  for (char** argument = arguments; *argument; ++argument, ++record->argument_count)
    end = stpcpy(end, *argument) + 1;
  for (char** variable = variables; *variable; ++variable, ++record->variable_count) {
    const size_t size = is_inherited(*variable, header) ? strcspn(*variable, "=") : strlen(*variable);
    end = (char*)mempcpy(end, *variable, size) + 1;
  }
  write_input(end, record, header);
  record->size = (end + record->input_size - (char*)record + 7) / 8 * 8;
  own_record = append(log, record);
  if (header->offers_restarts) prepare_to_restart(program, directory, arguments, variables, header);
  munmap(record, capacity);
}

/* Glibc passes a constructor the arguments of main. */
__attribute__((constructor(101))) static void log_process(int argument_count, char** arguments,
                                                          char** variables) {
  const int callers_errno = errno;
  const char* path = getenv(COALMINE_PROCESS_LOG_VARIABLE);
  next_exit = dlsym(RTLD_NEXT, "_exit");
  if (!path || strlen(path) >= sizeof log_path || argument_count == 0) return;
  stpcpy(log_path, path);
  pass_on_variables_of(log_path);
  origin = getpid();

  struct coalmine_log_header header;
  const int opened = open_log();
  /* Above the standard streams, one of which may be closed. */
  const int log = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(opened);
  if (pread(log, &header, sizeof header, 0) == sizeof header) {
    log_start(log, &header, arguments, variables);
    pthread_atfork(NULL, NULL, log_fork);
    on_exit(log_end, NULL);
  } else {
    close(log);
  }
  errno = callers_errno;
}
