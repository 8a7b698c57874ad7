/* These may run after vfork, so they allocate only on the stack. Libc's own calls between them cannot be
 * intercepted, so each has to be here. */
#include "stress/agent/preload/inheritance.h"

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stress/agent/preload/restart.h"

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

typedef char* const* Strings;

static const char* log_path;

void pass_on_variables_of(const char* process_log) { log_path = process_log; }

static size_t count_of(Strings list) {
  size_t count = 0;
  while (list && list[count]) ++count;
  return count;
}

/* The value of the variable with the same name as this NAME=VALUE, or null. */
static const char* value_in(Strings variables, const char* like) {
  const size_t length = strcspn(like, "=") + 1;
  for (; variables && *variables; ++variables) {
    if (strncmp(*variables, like, length) == 0) return *variables + length;
  }
  return NULL;
}

static bool has_lost_ours(Strings variables) {
  const char* preloaded = value_in(variables, "LD_PRELOAD=");
  return !value_in(variables, COALMINE_PROCESS_LOG_VARIABLE "=") || !preloaded ||
         !strstr(preloaded, "/preload.so");
}

/* It runs nothing, and a test may compare what it prints. */
static bool only_prints_variables(const char* program, Strings arguments) {
  return strcmp(basename(program), "printenv") == 0 ||
         (strcmp(basename(program), "env") == 0 && count_of(arguments) < 2);
}

static int open_ours(void) {
  char path[PATH_MAX + sizeof COALMINE_VARIABLES_SUFFIX];
  stpcpy(stpcpy(path, log_path), COALMINE_VARIABLES_SUFFIX);
  return open(path, O_RDONLY | O_CLOEXEC);
}

/* The space that `with_ours` needs, or 0 if the variables are to stay as they are. */
static size_t space_for(const char* program, Strings arguments, Strings variables) {
  if (!log_path || !has_lost_ours(variables) || only_prints_variables(program, arguments)) return 0;
  const int file = open_ours();
  if (file < 0) return 0;
  const size_t ours = lseek(file, 0, SEEK_END);
  close(file);
  /* None of ours is shorter than a pointer, or than the prefix that puts a value aside. */
  return 6 * ours + (variables ? size_of_strings((char**)variables) : 0) + 2 * sizeof *variables;
}

/* As the command does with the user's own: a list is extended, and any other value is put aside. */
static Strings with_ours(Strings variables, char* space, size_t capacity) {
  const int file = open_ours();
  const ssize_t size = read(file, space, capacity / 6);
  close(file);
  if (size <= 0) return variables;
  char** const merged = (char**)space + size / sizeof *merged + 1;
  char** next = merged;
  size_t count = count_of(variables) + 1;
  for (const char* ours = space; ours < space + size; ours = strchr(ours, 0) + 1) count += 2;
  char* text = (char*)(merged + count);
  memset((void*)merged, 0, count * sizeof *merged);

  for (char* ours = space; ours < space + size; ours = strchr(ours, 0) + 1) {
    const char* value = strchr(ours, '=') + 1;
    const char* theirs = value_in(variables, ours);
    const size_t name_length = value - ours;
    *next++ = ours;
    if (!theirs || !*theirs || strncmp(ours, "COALMINE_", strlen("COALMINE_")) == 0) continue;
    if (strstr(theirs, value)) {
      --next;
    } else if (coalmine_is_list_variable(ours)) {
      next[-1] = text;
      text = stpcpy(stpcpy(stpcpy(mempcpy(text, ours, name_length), theirs), ":"), value) + 1;
    } else {
      *next++ = text;
      text = stpcpy(mempcpy(stpcpy(text, "COALMINE_"), ours, name_length), theirs) + 1;
    }
  }
  for (; variables && *variables; ++variables) {
    if (!value_in(merged, *variables)) *next++ = *variables;
  }
  return merged;
}

/* The space has to be the caller's. */
#define RESTORE(program, arguments, variables)                   \
  const size_t space = space_for(program, arguments, variables); \
  if (space) (variables) = with_ours(variables, alloca(space), space)

EXPORTED int execve(const char* path, Strings arguments, Strings variables) {
  RESTORE(path, arguments, variables);
  return NEXT(execve)(path, arguments, variables);
}

EXPORTED int execvpe(const char* file, Strings arguments, Strings variables) {
  RESTORE(file, arguments, variables);
  return NEXT(execvpe)(file, arguments, variables);
}

EXPORTED int fexecve(int file, Strings arguments, Strings variables) {
  RESTORE("", arguments, variables);
  return NEXT(fexecve)(file, arguments, variables);
}

EXPORTED int execveat(int folder, const char* path, Strings arguments, Strings variables, int flags) {
  RESTORE(path, arguments, variables);
  return NEXT(execveat)(folder, path, arguments, variables, flags);
}

EXPORTED int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                         const posix_spawnattr_t* attributes, Strings arguments, Strings variables) {
  RESTORE(path, arguments, variables);
  return NEXT(posix_spawn)(child, path, actions, attributes, arguments, variables);
}

EXPORTED int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                          const posix_spawnattr_t* attributes, Strings arguments, Strings variables) {
  RESTORE(file, arguments, variables);
  return NEXT(posix_spawnp)(child, file, actions, attributes, arguments, variables);
}

EXPORTED int execv(const char* path, Strings arguments) { return execve(path, arguments, environ); }
EXPORTED int execvp(const char* file, Strings arguments) { return execvpe(file, arguments, environ); }

static int execute_list(__typeof__(&execve) execute, const char* program, const char* first, va_list rest,
                        bool has_variables) {
  size_t count = 1;
  va_list counted;
  va_copy(counted, rest);
  for (const char* word = first; word; word = va_arg(counted, const char*)) ++count;
  va_end(counted);
  char** arguments = (char**)alloca(count * sizeof *arguments);
  arguments[0] = (char*)first;
  for (size_t i = 1; i < count; ++i) arguments[i] = va_arg(rest, char*);
  return execute(program, arguments, has_variables ? va_arg(rest, Strings) : environ);
}

#define DEFINE_WITH_LIST(name, execute, has_variables)                             \
  EXPORTED int name(const char* program, const char* first, ...) {                 \
    va_list rest;                                                                  \
    va_start(rest, first);                                                         \
    const int result = execute_list(execute, program, first, rest, has_variables); \
    va_end(rest);                                                                  \
    return result;                                                                 \
  }
DEFINE_WITH_LIST(execl, execve, false)
DEFINE_WITH_LIST(execle, execve, true)
DEFINE_WITH_LIST(execlp, execvpe, false)

/* These two take no variables but the process's own. */
#define WITH_ENVIRON_RESTORED(result, call) \
  char** const own = environ;               \
  Strings variables = own;                  \
  RESTORE("sh", NULL, variables);           \
  if (space) environ = (char**)variables;   \
  (result) = (call);                        \
  if (space) environ = own

EXPORTED int system(const char* command) {
  int status = 0;
  WITH_ENVIRON_RESTORED(status, NEXT(system)(command));
  return status;
}

EXPORTED FILE* popen(const char* command, const char* mode) {
  FILE* stream = NULL;
  WITH_ENVIRON_RESTORED(stream, NEXT(popen)(command, mode));
  return stream;
}
