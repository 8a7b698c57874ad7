/* Objects are slots in the runtime's own pages. The sweeper reads their headers, so Coalmine gets the bodies.
 */
#include <coalmine/probe.h>

#include "heap.h"

enum { SLOTS_PER_PAGE = 256 };

typedef struct Page {
  struct Page* next;
  Object slots[SLOTS_PER_PAGE];
} Page;

static Page* pages;
static Object* free_slots;

/* A slot that is in use, or held back by Coalmine, links to itself. */
static bool is_taken(const Object* slot) { return slot->next == slot; }

static void make_free(Object* slot) {
  slot->next = free_slots;
  free_slots = slot;
}

static bool add_page(void) {
  Page* page = malloc(sizeof *page);
  if (!page) return false;
  page->next = pages;
  pages = page;
  for (size_t i = 0; i < SLOTS_PER_PAGE; ++i) make_free(&page->slots[i]);
  return true;
}

Object* store_allocate(void) {
  if (!free_slots && !add_page()) return NULL;
  Object* slot = free_slots;
  free_slots = slot->next;
  coalmine_born_unset(&slot->body, sizeof slot->body);
  *slot = (Object){.next = slot};
  return slot;
}

void store_sweep(void) {
  for (Page* page = pages; page; page = page->next) {
    for (Object* slot = page->slots; slot < page->slots + SLOTS_PER_PAGE; ++slot) {
      if (is_taken(slot) && !slot->marked && coalmine_swept(&slot->body, sizeof slot->body)) make_free(slot);
      slot->marked = false;
    }
  }
}
