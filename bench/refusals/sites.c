/* A runtime that allocates from SITES places, 1,000 or 10,000, and keeps the last 200 objects. When it is
 * refused memory, it frees them all and exits. Given an argument it has a thread, so that it cannot be
 * forked. */
#include <coalmine/probe.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { KEPT = 200 };

typedef struct Object {
  struct Object* next;
  long serial;
} Object;

static Object* newest;
static long births, next_collection = KEPT;

static void collect(long kept) {
  coalmine_collecting();
  Object** link = &newest;
  while (*link && (*link)->serial > births - kept) link = &(*link)->next;
  while (*link) {
    Object* dead = *link;
    *link = dead->next;
    coalmine_free(dead);
  }
  next_collection = births + KEPT;
  coalmine_collected();
}

__attribute__((noinline)) static void make_object(void) {
  const size_t size = sizeof(Object) + births % 8 * 16;
  const coalmine_action action = coalmine_consult(size, COALMINE_CAN_REFUSE);
  if (action == COALMINE_REFUSE) {
    fputs("out of memory\n", stderr);
    collect(0);
    exit(1);
  }
  if (action == COALMINE_COLLECT || births == next_collection) collect(KEPT);
  Object* object = coalmine_malloc(size);
  *object = (Object){newest, ++births};
  newest = object;
}

static void* wait_for_ever(void* nothing) { return pause() ? nothing : NULL; }

#define TEN_TIMES(work) work work work work work work work work work work
#define A_THOUSAND_SITES TEN_TIMES(TEN_TIMES(TEN_TIMES(make_object();)))

int main(int argc, char** argv) {
  if (argc > 1) pthread_create(&(pthread_t){0}, NULL, wait_for_ever, argv);
#if SITES == 10000
  TEN_TIMES(A_THOUSAND_SITES)
#else
  A_THOUSAND_SITES
#endif
  collect(0);
  return 0;
}
