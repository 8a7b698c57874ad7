/* Each object is a block of its own. */
#include <coalmine/probe.h>

#include "heap.h"

static Object* objects;

Object* store_allocate(void) {
  Object* object = coalmine_calloc(1, sizeof *object);
  if (!object) return NULL;
  object->next = objects;
  return objects = object;
}

void store_sweep(void) {
  for (Object** link = &objects; *link;) {
    Object* object = *link;
    if (object->marked) {
      object->marked = false;
      link = &object->next;
    } else {
      *link = object->next;
      coalmine_free(object);
    }
  }
}
