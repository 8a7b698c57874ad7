/* A runtime that has been busy for long enough that its blocks have no guards, and come from Coalmine's pool:
 * busy NAME */
#include <coalmine/probe.h>
#include <stdbool.h>
#include <string.h>

enum { ROUNDS = 60000, LATE = 50001, LARGEST = 300 };

static char* garbage;

__attribute__((noinline)) static char* allocate(size_t size) {
  if (coalmine_consult(size, 0) == COALMINE_COLLECT) {
    coalmine_collecting();
    coalmine_free(garbage);
    garbage = NULL;
    coalmine_collected();
  }
  char* block = coalmine_malloc(size);
  if (!block) abort();
  return block;
}

static void discard(char* block) {
  coalmine_free(garbage);
  garbage = block;
}

static bool is_all(const char* block, size_t size, char byte) {
  for (size_t i = 0; i < size; ++i) {
    if (block[i] != byte) return false;
  }
  return true;
}

/* Every size up to LARGEST, grown and shrunk to every other. */
static void keeps_contents(int round) {
  const size_t size = 1 + round % LARGEST;
  const size_t new_size = 1 + round / LARGEST * 3 % LARGEST;
  char* zeroes = coalmine_calloc(size, 1);
  char* block = memset(allocate(size), (char)round, size);
  block = coalmine_realloc(block, new_size);
  if (!zeroes || !block || (size_t)block % 16 != 0 || !is_all(zeroes, size, 0) ||
      !is_all(block, size < new_size ? size : new_size, (char)round))
    exit(1);
  coalmine_free(zeroes);
  discard(memset(block, 1, new_size));
}

static void writes_late(int round) {
  char* block = allocate(40);
  discard(block);
  discard(allocate(24));
  if (round == LATE) *(volatile char*)(block + 8) = 1;
}

static void frees_twice_late(int round) {
  char* block = allocate(40);
  discard(block);
  discard(allocate(24));
  if (round == LATE) coalmine_free(block);
}

static void overflows_late(int round) {
  char* block = allocate(40);
  if (round >= LATE) *(volatile char*)(block + 40) = 1;
  discard(block);
}

__attribute__((noinline)) static void leaf_with_bug(void) {
  char* block = allocate(16);
  garbage = memset(block, 0, 16);
  char* other = allocate(16);
  *(volatile char*)other = *(volatile char*)block;
  discard(other);
}

/* Each path has a native stack of its own. */
__attribute__((noinline)) static int branch(unsigned path, int depth, bool has_bug) {
  if (depth == 0) {
    discard(allocate(16));
    if (has_bug) leaf_with_bug();
    return 0;
  }
  if (path % 2 == 0) return 1 + 2 * branch(path / 2, depth - 1, has_bug);
  return 3 ^ branch(path / 2 + 1, depth - 1, has_bug);
}

static void recurses(int round) {
  if (branch(round * 2654435761U >> 8, 12, round == LATE) < 0) abort();
}

/* An allocator that is eleven calls deep. */
__attribute__((noinline)) static char* through_layers(int layers) {
  char* volatile block = layers > 0 ? through_layers(layers - 1) : allocate(16);
  return block;
}

__attribute__((noinline)) static void caller_with_bug(void) {
  char* block = through_layers(9);
  discard(memset(block, 0, 16));
  char* other = through_layers(9);
  *(volatile char*)other = *(volatile char*)block;
  discard(other);
}

static void has_deep_allocator(int round) {
  discard(through_layers(9));
  if (round == LATE) caller_with_bug();
}

int main(int argc, char** argv) {
#define WORK(name) {#name, name}
  static const struct {
    const char* name;
    void (*run)(int round);
  } works[] = {WORK(keeps_contents), WORK(writes_late), WORK(frees_twice_late),
               WORK(overflows_late), WORK(recurses),    WORK(has_deep_allocator)};
  for (size_t i = 0; argc == 2 && i < sizeof works / sizeof *works; ++i) {
    if (strcmp(argv[1], works[i].name) != 0) continue;
    for (int round = 0; round < ROUNDS; ++round) works[i].run(round);
    return 0;
  }
  return 2;
}
