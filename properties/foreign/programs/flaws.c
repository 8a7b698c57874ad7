/* A Lua module with one flaw for each oracle outside the script. */
#include <lauxlib.h>
#include <string.h>

/* Reads a string that it has dropped. */
static int stale(lua_State* lua) {
  const char* text = lua_pushfstring(lua, "fresh %d", lua_gettop(lua));
  lua_pop(lua, 1);
  lua_newtable(lua);
  lua_pushinteger(lua, (lua_Integer)strlen(text));
  return 1;
}

static void* take(lua_State* lua, void* block, size_t old_size, size_t size) {
  void* data = NULL;
  return lua_getallocf(lua, &data)(data, block, old_size, size);
}

/* Does not expect a refusal. */
static int unchecked(lua_State* lua) {
  volatile char* block = take(lua, NULL, 0, 100);
  *block = 1;
  take(lua, (void*)block, 100, 0);
  return 0;
}

/* Gives up at a refusal, with no collection. */
static int hasty(lua_State* lua) {
  void* block = take(lua, NULL, 0, 3000);
  if (!block) return luaL_error(lua, "not enough memory");
  take(lua, block, 3000, 0);
  return 0;
}

/* Whether a value that is held only weakly outlives the next allocation. */
static int outlives_allocation(lua_State* lua) {
  lua_createtable(lua, 1, 0);
  lua_createtable(lua, 0, 1);
  lua_pushliteral(lua, "v");
  lua_setfield(lua, -2, "__mode");
  lua_setmetatable(lua, -2);
  lua_newtable(lua);
  lua_rawseti(lua, -2, 1);
  lua_newtable(lua);
  const int is_there = lua_rawgeti(lua, -2, 1) != LUA_TNIL;
  lua_pop(lua, 3);
  return is_there;
}

static int forgetful(lua_State* lua) {
  lua_pushstring(lua, outlives_allocation(lua) ? "kept" : "forgotten");
  return 1;
}

static int stubborn(lua_State* lua) {
  for (volatile int is_lost = !outlives_allocation(lua); is_lost;) continue;
  return 0;
}

/* Jumps to nowhere, as an interpreter's loop does at a damaged instruction. No return address is on top. */
__attribute__((noinline)) static void dispatch(void) {
  volatile char frame[200] = {1};
  __asm__ volatile("jmp *%0" : : "r"(NULL), "r"(frame));
}

static int stray(lua_State* lua) {
  dispatch();
  return lua_gettop(lua);
}

/* No flaw: it recurses as deep as it is asked to. */
static lua_Integer depth(lua_Integer levels) {
  volatile char frame[256] = {1};
  return levels == 0 ? 0 : depth(levels - 1) + frame[0];
}

static int recurse(lua_State* lua) {
  lua_pushinteger(lua, depth(luaL_checkinteger(lua, 1)));
  return 1;
}

int luaopen_flaws(lua_State* lua) {
  static const luaL_Reg functions[] = {
      {"stale", stale},       {"unchecked", unchecked}, {"hasty", hasty}, {"forgetful", forgetful},
      {"stubborn", stubborn}, {"recurse", recurse},     {"stray", stray}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}

/* `require "flaws.one"` has a single flaw. */
int luaopen_flaws_one(lua_State* lua) {
  static const luaL_Reg functions[] = {{"stale", stale}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}

static int refuse_all(lua_State* lua) { return luaL_error(lua, "not today"); }

/* No call into `require "flaws.shut"` returns. */
int luaopen_flaws_shut(lua_State* lua) {
  static const luaL_Reg functions[] = {{"enter", refuse_all}, {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
