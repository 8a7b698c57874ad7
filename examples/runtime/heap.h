/* Pebble's heap: strings and pairs, collected by mark and sweep. Only the value stack is a root. */
#ifndef PEBBLE_HEAP_H
#define PEBBLE_HEAP_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Object Object; /* null is the empty list */

typedef struct Body {
  bool is_pair;
  Object *head, *tail;
  char text[64];
} Body;

struct Object {
  Object* next; /* the sweeper's */
  bool marked;
  Body body;
};

enum { STACK_SIZE = 256 };
extern Object* stack[STACK_SIZE];
extern size_t stack_depth;

/* May collect. Null if memory has run out. */
Object* new_object(void);
void collect(void);

/* Where objects are kept: malloc_store.c or paged_store.c. */
Object* store_allocate(void);
void store_sweep(void);

#endif
