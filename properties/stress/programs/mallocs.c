/* A correct Lua module. Each function relies on one rule of malloc, and says whether it held. */
#include <dlfcn.h>
#include <errno.h>
#include <lua.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static int answer(lua_State* state, int held) {
  lua_pushboolean(state, held);
  return 1;
}

/* As a library loaded with RTLD_DEEPBIND does. The addresses then come back in blocks of other sizes. */
int libc_takes_its_blocks_back(lua_State* state) {
  void (*libc_free)(void*) = (void (*)(void*))dlsym(dlopen("libc.so.6", RTLD_NOW), "free");
  for (size_t i = 0; i < 1000; ++i) {
    libc_free(malloc(1 + i * 37));
    char* small = aligned_alloc(4096, 16);
    char* neighbour = strdup("neighbour");
    free(small);
    if (strcmp(neighbour, "neighbour") != 0) return answer(state, 0);
    free(neighbour);
  }
  return answer(state, 1);
}

int a_locked_block_may_be_freed(lua_State* state) {
  char* secret = malloc(64);
  mlock(memset(secret, 1, 64), 64);
  errno = 0;
  free(secret);
  int held = errno == 0;
  for (int i = 0; i < 20000; ++i) {
    char* zeroes = calloc(1, 64);
    held &= zeroes[0] == 0;
    free(zeroes);
  }
  return answer(state, held);
}

int unused_pages_stay_untouched(lua_State* state) {
  void* block = malloc(256 << 20);
  void* grown = realloc(block, 257 << 20);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  free(grown ? grown : block);
  return answer(state, usage.ru_maxrss < 200 << 10);
}
