/* Stands in front of the next allocator, and keeps each block's size in a header, as heap profilers do. */
#include <dlfcn.h>
#include <string.h>

void* malloc(size_t size) {
  static size_t* (*next)(size_t);
  if (!next) next = (size_t* (*)(size_t))dlsym(RTLD_NEXT, "malloc");
  size_t* header = next(size + 2 * sizeof *header);
  if (!header) return NULL;
  *header = size;
  return header + 2;
}

void free(void* block) {
  static void (*next)(void*);
  if (!next) next = (void (*)(void*))dlsym(RTLD_NEXT, "free");
  if (block) next((size_t*)block - 2);
}

size_t malloc_usable_size(void* block) { return block ? ((size_t*)block)[-2] : 0; }

void* calloc(size_t count, size_t size) {
  void* block = malloc(count * size);
  return block ? memset(block, 0, count * size) : NULL;
}

void* realloc(void* block, size_t size) {
  void* moved = malloc(size);
  if (!moved || !block) return moved;
  memcpy(moved, block, size < malloc_usable_size(block) ? size : malloc_usable_size(block));
  free(block);
  return moved;
}
