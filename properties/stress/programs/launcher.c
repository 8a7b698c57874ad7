/* Starts a program with one argument and an empty environment, in the way that is named: launcher WAY PROGRAM
 * WORD */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  char* none[] = {NULL};
  char* command = NULL;
  if (argc != 4 || asprintf(&command, "'%s' %s", argv[2], argv[3]) < 0) return 2;
  char* program = argv[2];
  char** arguments = argv + 2;
  pid_t child = 0;
#define WAY(function, ...) \
  if (strcmp(argv[1], #function) == 0 && function(__VA_ARGS__) != 0) return 2
  WAY(execve, program, arguments, none);
  WAY(execvpe, program, arguments, none);
  WAY(execle, program, program, argv[3], NULL, none);
  WAY(fexecve, open(program, O_RDONLY), arguments, none);
  WAY(execveat, AT_FDCWD, program, arguments, none, 0);
  WAY(posix_spawn, &child, program, NULL, NULL, arguments, none);
  WAY(posix_spawnp, &child, program, NULL, NULL, arguments, none);
  clearenv();
  WAY(execv, program, arguments);
  WAY(execvp, program, arguments);
  WAY(execl, program, program, argv[3], NULL);
  WAY(execlp, program, program, argv[3], NULL);
  WAY(system, command);
  if (strcmp(argv[1], "popen") == 0) pclose(popen(command, "w"));
  if (child != 0) wait(NULL);
  return environ != NULL;
}
