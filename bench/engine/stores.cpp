// The same stores through the engine's C++ interface and through Lua's C API, each with its default
// collector.
#include <fmt/core.h>

#include <lua.hpp>
#include <vector>

#include "bench/engine/trial.h"
#include "engine/heap/nursery.h"
#include "engine/values/array.h"
#include "engine/values/object.h"
#include "engine/values/string.h"

namespace coalmine::bench {
namespace {

constexpr int million = 1'000'000;
constexpr int rounds = 5;
constexpr int hot_keys = 1000;

const RootSite store_root{"store"};

std::vector<std::string> key_texts(int count) {
  std::vector<std::string> keys;
  keys.reserve(count);
  for (int i = 0; i < count; ++i) keys.push_back("k" + std::to_string(i));
  restart_clock();
  return keys;
}

// A heap, with one object and one array that stay alive.
struct Engine {
  Heap heap;
  NurseryScope nursery{heap};
  Array& array = Array::make(heap);
  Object& object = Object::make(heap);
  Persistent array_root{heap, store_root, array};
  Persistent object_root{heap, store_root, object};
};

// A state with one table, at index 1.
struct Lua {
  Lua() { lua_newtable(state); }
  ~Lua() { lua_close(state); }
  lua_State* state = luaL_newstate();
};

void engine_new_keys() {
  const auto keys = key_texts(million);
  Engine e;
  for (int i = 0; i < million; ++i, e.nursery.safe_point())
    e.object.put(e.heap, String::make(e.heap, keys[i]), Value::integer(i));
  require(e.object.properties.size() == million, "new keys");
}

void lua_new_keys() {
  const auto keys = key_texts(million);
  const Lua lua;
  for (int i = 0; i < million; ++i) {
    lua_pushlstring(lua.state, keys[i].data(), keys[i].size());
    lua_pushinteger(lua.state, i);
    lua_rawset(lua.state, 1);
  }
}

// Both sides make their keys once, and keep them at hand.
void engine_overwrites() {
  Engine e;
  for (const std::string& key : key_texts(hot_keys)) e.array.push(e.heap, String::make(e.heap, key));
  for (int i = 0; i < 4 * rounds * million; ++i)
    e.object.put(e.heap, e.array.elements()[i % hot_keys], Value::integer(i));
  require(e.object.properties.size() == hot_keys, "overwrites");
}

void lua_overwrites() {
  const Lua lua;
  lua_checkstack(lua.state, hot_keys + 8);
  for (const std::string& key : key_texts(hot_keys)) lua_pushlstring(lua.state, key.data(), key.size());
  for (int i = 0; i < 4 * rounds * million; ++i) {
    lua_pushvalue(lua.state, 2 + i % hot_keys);
    lua_pushinteger(lua.state, i);
    lua_rawset(lua.state, 1);
  }
}

void engine_appends() {
  for (int round = 0; round < 2 * rounds; ++round) {
    Engine e;
    for (int i = 0; i < million; ++i) e.array.push(e.heap, Value::integer(i));
    require(e.array.size() == million, "appends");
  }
}

void lua_appends() {
  for (int round = 0; round < 2 * rounds; ++round) {
    const Lua lua;
    for (int i = 0; i < million; ++i) {
      lua_pushinteger(lua.state, i);
      lua_rawseti(lua.state, 1, i + 1);
    }
  }
}

// A million objects of three properties, all kept. Lua is told the size in advance.
void engine_small_objects() {
  Engine e;
  for (const std::string& key : key_texts(3)) e.array.push(e.heap, String::make(e.heap, key));
  for (int i = 0; i < million; ++i, e.nursery.safe_point()) {
    Object& object = Object::make(e.heap);
    for (int field = 0; field < 3; ++field) object.put(e.heap, e.array.elements()[field], Value::integer(i));
    e.array.push(e.heap, object);
  }
  require(e.array.size() == million + 3, "small objects");
}

void lua_small_objects() {
  const Lua lua;
  for (const std::string& key : key_texts(3)) lua_pushlstring(lua.state, key.data(), key.size());
  for (int i = 0; i < million; ++i) {
    lua_createtable(lua.state, 0, 3);
    for (int field = 0; field < 3; ++field) {
      lua_pushvalue(lua.state, 2 + field);
      lua_pushinteger(lua.state, i);
      lua_rawset(lua.state, -3);
    }
    lua_rawseti(lua.state, 1, i + 1);
  }
}

void compare(std::string_view what, void (*engine)(), void (*lua)()) {
  const auto [ours, theirs] = side_by_side(engine, lua);
  const double speed = theirs.seconds / ours.seconds;
  print_row(what, "Lua's C API",
            fmt::format("{:.2f}x as fast ({:.0f} ms against {:.0f} ms)", speed, ours.seconds * 1000,
                        theirs.seconds * 1000),
            "2x", speed >= 2);
}

}  // namespace

void compare_with_lua() {
  compare("A million stores under new keys", engine_new_keys, lua_new_keys);
  compare("Overwrites", engine_overwrites, lua_overwrites);
  compare("Appends", engine_appends, lua_appends);
  compare("Many small objects", engine_small_objects, lua_small_objects);
}

}  // namespace coalmine::bench
