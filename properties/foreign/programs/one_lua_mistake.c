/* A module for any Lua. Its one function reads a string that it has dropped, if it is given a table. */
#include <lauxlib.h>
#include <string.h>

static int stale(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  const char* text = lua_pushfstring(lua, "fresh %d", lua_gettop(lua));
  lua_pop(lua, 1);
  lua_newtable(lua);
  lua_pushinteger(lua, (lua_Integer)strlen(text));
  return 1;
}

int luaopen_one_mistake(lua_State* lua) {
  lua_newtable(lua);
  lua_pushcfunction(lua, stale);
  lua_setfield(lua, -2, "stale");
  return 1;
}
