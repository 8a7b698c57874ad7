// crashes_near_limit LIMIT UNCHECKED [TAIL]: keeps to its limit and refuses cleanly, except that it does
// not check one late allocation of UNCHECKED bytes. Another TAIL bytes follow that one.
#include <stdio.h>
#include <stdlib.h>

enum { WORK = 3000000, CHUNK = 50000, PAGE = 4096 };

static long room;

static volatile char* allocate(long size) {
  if (size > room) return NULL;
  room -= size;
  return malloc((size_t)size);
}

static void fill(volatile char* block, long size) {
  for (long at = 0; at < size; at += PAGE) block[at] = 1;
}

static void fill_or_refuse(long size) {
  if (size > room) {
    fputs("out of memory\n", stderr);
    exit(1);
  }
  fill(allocate(size), size);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  room = strtol(argv[1], NULL, 10);
  for (long done = 0; done < WORK; done += CHUNK) fill_or_refuse(CHUNK);
  const long unchecked = strtol(argv[2], NULL, 10);
  fill(allocate(unchecked), unchecked);
  if (argc > 3) fill_or_refuse(strtol(argv[3], NULL, 10));
  return 0;
}
