#include "heap.h"

#include <coalmine/probe.h>

enum { ALLOCATIONS_PER_COLLECTION = 100000 };

Object* stack[STACK_SIZE];
size_t stack_depth;
static size_t allocations;

static void mark(Object* object) {
  for (; object && !object->marked; object = object->body.tail) {
    object->marked = true;
    mark(object->body.head);
  }
}

void collect(void) {
  coalmine_collecting();
  for (size_t i = 0; i < stack_depth; ++i) mark(stack[i]);
  store_sweep();
  coalmine_collected();
}

Object* new_object(void) {
  const coalmine_action action = coalmine_consult(sizeof(Object), COALMINE_CAN_REFUSE);
  if (action == COALMINE_REFUSE) return NULL;
  if (action == COALMINE_COLLECT || ++allocations % ALLOCATIONS_PER_COLLECTION == 0) collect();
  return store_allocate();
}
