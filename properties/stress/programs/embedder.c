/* Embeds Lua in two states, one after the other, behind an allocator with a cap: embedder CODE */
#include <coalmine/lua.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

static void* capped(void* counter, void* block, size_t old_size, size_t size) {
  size_t* used = counter;
  const size_t after = *used + size - (block ? old_size : 0);
  if (after > 1 << 20) return NULL;
  *used = after;
  if (size > 0) return realloc(block, size);
  free(block);
  return NULL;
}

static int first_byte(lua_State* state) {
  const char* text = lua_pushfstring(state, "a %s", luaL_typename(state, 1));
  lua_pop(state, 1);
  lua_newtable(state);
  lua_pushinteger(state, text[0]);
  return 1;
}

int main(int argc, char** argv) {
  for (int round = 0; round < 2 && argc == 2; ++round) {
    size_t used = 0;
#if LUA_VERSION_NUM >= 505
    lua_State* state = lua_newstate(capped, &used, 0);
#else
    lua_State* state = lua_newstate(capped, &used);
#endif
    coalmine_lua_attach(state);
    luaL_openlibs(state);
    lua_register(state, "first_byte", first_byte);
    if (luaL_dostring(state, argv[1])) puts(lua_tostring(state, -1));
    lua_close(state);
    printf("%zu bytes left\n", used);
  }
  return 0;
}
