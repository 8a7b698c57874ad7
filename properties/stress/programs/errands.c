/* A runtime whose words each make requests that can be refused, among calls that have effects: errands
 * WORD... */
#include <coalmine/probe.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static void* garbage;
static volatile int sink;

APART static char* obtain(void) {
  const coalmine_action action = coalmine_consult(32, COALMINE_CAN_REFUSE);
  if (action == COALMINE_REFUSE) return NULL;
  if (action == COALMINE_COLLECT) {
    coalmine_collecting();
    coalmine_free(garbage);
    coalmine_collected();
    garbage = coalmine_malloc(8);
  }
  return coalmine_calloc(1, 32);
}

/* Says whether it was refused. Each call of it is a context. */
APART static int request(void) {
  char* block = obtain();
  coalmine_free(block);
  return block == NULL;
}

#define TEN_TIMES(work) work work work work work work work work work work

/* Where the mistake is not the program's, this shows that something has disturbed it. */
static void expect(int holds) {
  if (!holds) close(creat("disturbed", 0600));
}

/* Correct code. */

static void counts_runs(void) {
  const int tally = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600);
  expect(write(tally, "x", 1) == 1);
  close(tally);
}

APART static void many(void) { TEN_TIMES(TEN_TIMES(if (request()) exit(1);)) }

/* The file holds the ten digits. */
static void read_digit(int file) {
  const char expected = (char)('0' + lseek(file, 0, SEEK_CUR));
  char digit = 0;
  expect(read(file, &digit, 1) == 1 && digit == expected);
}

APART static void reads_file(void) {
  const int file = open("digits", O_RDONLY);
  TEN_TIMES(request(); read_digit(file);)
  expect(lseek(file, 0, SEEK_CUR) == 10 && lseek(file, -3, SEEK_END) == 7);
  read_digit(file);
  close(file);
}

APART static void passes_through(int in, int out) {
  char byte = 0;
  expect(write(out, "a", 1) == 1);
  request();
  expect(read(in, &byte, 1) == 1 && byte == 'a');
  request();
  expect(write(out, "b", 1) == 1 && read(in, &byte, 1) == 1 && byte == 'b' && read(in, &byte, 1) < 0);
}

APART static void uses_pipe(void) {
  int ends[2];
  expect(pipe2(ends, O_NONBLOCK) == 0);
  passes_through(ends[0], ends[1]);
  char path[32];
  snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
  expect(write(ends[1], "c", 1) == 1);
  request();
  expect(read(open(path, O_RDONLY | O_NONBLOCK), path, 1) == 1);
}

APART static void uses_socket(void) {
  int ends[2];
  expect(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
  passes_through(ends[0], ends[1]);
  sink = 0;
}

APART static void changes_files(void) {
  request();
  const int file = open("made", O_WRONLY | O_CREAT | O_EXCL, 0600);
  request();
  expect(write(file, "a", 1) == 1 && lseek(file, 0, SEEK_END) == 1);
  request();
  expect(unlink("made") == 0);
}

APART static void shares_memory(void) {
  volatile int* count = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  request();
  expect(++*count == 1);
  munmap((void*)count, 4096);
}

static volatile sig_atomic_t children_ended;
static void count_child(int signal) { children_ended += signal == SIGCHLD; }

APART static void has_child(void) {
  signal(SIGCHLD, count_child);
  const pid_t child = fork();
  if (child == 0) _exit(pause());
  request();
  expect(waitpid(child, NULL, WNOHANG) == 0 && kill(child, SIGKILL) == 0);
  request();
  expect(wait(NULL) == child && wait(NULL) < 0 && children_ended == 1);
}

APART static void prints(void) {
  request();
  expect(write(STDOUT_FILENO, "once\n", 5) == 5);
}

static void* wait_for_ever(void* nothing) { return pause() ? nothing : NULL; }

static void threaded(void) { pthread_create(&(pthread_t){0}, NULL, wait_for_ever, NULL); }

/* It does so whether or not anything is refused. */
APART static void always_leaks(void) { sink = coalmine_malloc(24) != NULL; }

/* Mistakes. */

APART static void crashes_in_ten_ways(void) { TEN_TIMES(if (request()) abort();) }

APART static void hangs(void) {
  if (request()) {
    for (;;) sink = 1;
  }
}

APART static void reads_what_it_freed(void) {
  char* volatile older = obtain();
  if (!older) exit(1);
  const int is_refused = request();
  if (is_refused) coalmine_free(older);
  sink = *(volatile unsigned char*)older;
  if (!is_refused) coalmine_free(older);
}

APART static void frees_twice(void) {
  char* older = obtain();
  if (older && request()) coalmine_free(older);
  coalmine_free(older);
  sink = 0;
}

APART static void leaks(void) {
  void* volatile blocks[40] = {0};
  for (size_t i = 0; i < 40; ++i) blocks[i] = coalmine_malloc(48);
  const int is_refused = request();
  for (size_t i = 0; i < 40; ++i) {
    if (!is_refused) coalmine_free(blocks[i]);
    blocks[i] = NULL;
  }
}

APART static void crashes_after_an_effect(void) {
  const int is_refused = request();
  if (close(creat("made", 0600)) == 0 && unlink("made") == 0 && is_refused) abort();
}

/* It crashes only if it finds the file that it is about to remove. */
APART static void crashes_while_its_file_lasts(void) {
  close(creat("made", 0600));
  if (request() && usleep(50000) == 0 && access("made", F_OK) == 0) abort();
  unlink("made");
}

APART static void crashes_if_its_worker_fails(void) {
  int status = 0;
  if (fork() == 0) _exit(request());
  if (wait(&status) > 0 && status != 0) abort();
}

#define WORD(function) {#function, function}

int main(int argc, char** argv) {
  static const struct {
    const char* word;
    void (*run)(void);
  } words[] = {WORD(counts_runs),
               WORD(many),
               WORD(reads_file),
               WORD(uses_pipe),
               WORD(uses_socket),
               WORD(changes_files),
               WORD(shares_memory),
               WORD(has_child),
               WORD(prints),
               WORD(threaded),
               WORD(always_leaks),
               WORD(crashes_in_ten_ways),
               WORD(hangs),
               WORD(reads_what_it_freed),
               WORD(frees_twice),
               WORD(leaks),
               WORD(crashes_after_an_effect),
               WORD(crashes_while_its_file_lasts),
               WORD(crashes_if_its_worker_fails)};
  garbage = coalmine_malloc(8);
  for (int i = 1; i < argc; ++i) {
    for (size_t j = 0; j < sizeof words / sizeof *words; ++j) {
      if (strcmp(argv[i], words[j].word) == 0) words[j].run();
    }
  }
  return 0;
}
