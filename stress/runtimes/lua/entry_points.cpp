// The three ways in which a state comes under stress: the stock interpreter's, an embedder's and a module's.
#include <atomic>
#include <cstddef>
#include <cstdio>
#include <mutex>
#include <string>

#include "stress/runtimes/lua/checkpoints.h"
#include "stress/runtimes/lua/state.h"

namespace coalmine::stress {
namespace {

coalmine_lua_api linked_lua() {
  return {luaL_newstate,   lua_close,
          lua_getallocf,   lua_setallocf,
          lua_gc,          lua_status,
          lua_getstack,    lua_getinfo,
          luaL_loadstring, lua_pcallk != nullptr ? lua_pcallk : lua_pcall,
          lua_settop,      luaopen_base};
}

const Dialect& linked_dialect() { return *calibration_of(linked_lua()).dialect; }

lua_State* attached(lua_State* state) {
  if (state != nullptr) LuaState::attach(state, linked_lua(), true);
  return state;
}

lua_State* new_stock_state() { return attached(luaL_newstate()); }
lua_State* new_state(coalmine_lua_allocator allocator, void* data, unsigned seed) {
  return attached(lua_newstate(allocator, data, seed));
}

std::atomic<const void*> known_embedder = nullptr;

// One that wraps the adapter's is harmless, and an embedder attaches after it has set its own.
void set_allocator(lua_State* state, coalmine_lua_allocator allocator, void* data) {
  lua_setallocf(state, allocator, data);
  const void* embedder = known_embedder;
  if (embedder != nullptr && Library(embedder).holds(__builtin_return_address(0))) return;
  if (!LuaState::is_reached_through(allocator, data))
    agent->give_up("a module replaced its state's allocator, which takes the adapter out");
}

// Says whether this Lua is to be stressed.
bool join(const coalmine_lua_api& lua) {
  static const bool joined = (agent = coalmine_agent_for(COALMINE_ADAPTER_VERSION)) != nullptr;
  if (!joined) return false;
  const Calibration& calibration = calibration_of(lua);
  if (calibration.failure == nullptr) return true;
  const std::string name = calibration.dialect != nullptr ? calibration.dialect->name : "Lua";
  agent->give_up(
      ("this build of " + name + " differs from those that the adapter knows, in " + calibration.failure)
          .c_str());
  return false;
}

// After the first state is attached, which hides this library from the agent.
void follow_modules(bool follows_imports) {
  agent->follow_malloc();
  static std::once_flag once;
  if (!follows_imports) return;
  std::call_once(once, [] {
    agent->replace_import("luaL_newstate", reinterpret_cast<const void*>(new_stock_state));
    agent->replace_import("lua_newstate", reinterpret_cast<const void*>(new_state));
    agent->replace_import("lua_setallocf", reinterpret_cast<const void*>(set_allocator));
    if (linked_dialect().collects_first) hook_checkpoints();
  });
}

// Start-up ends once a script has run more than an empty one would: a call, or any statement.
void count_instruction(lua_State* state, void* call) {
  static int instructions = 0;
  lua_getinfo(state, "S", call);
  const std::string_view source = static_cast<const DebugRecord*>(call)->source();
  if (source.ends_with("/lua.so.init") || ++instructions <= linked_dialect().empty_chunk) return;
  lua_sethook(state, nullptr, 0, 0);
  agent->ready();
}

lua_CFunction stock_collectgarbage = nullptr;

int collectgarbage(lua_State* thread) {
  if (LuaState* state = LuaState::of(thread)) state->restore_settings();
  return stock_collectgarbage(thread);
}

}  // namespace
}  // namespace coalmine::stress

// init.lua calls this with `collectgarbage`, and gets back the function to use as that.
extern "C" [[gnu::visibility("default")]] int coalmine_lua_init(lua_State* state) {
  using namespace coalmine::stress;
  if (!is_linked(linked_lua())) {
    std::fputs("coalmine: this Lua cannot load C modules: it was linked without -E\n", stderr);
    return 0;
  }
  if (!join(linked_lua())) return 0;
  stock_collectgarbage = linked_dialect().has_emergency_collection() ? nullptr : lua_tocfunction(state, 1);
  if (stock_collectgarbage != nullptr) lua_pushcclosure(state, collectgarbage, 0);
  agent->starting();
  attached(state);
  follow_modules(true);
  constexpr int count_mask = 8;
  lua_sethook(state, count_instruction, count_mask, 1);
  return 1;
}

extern "C" [[gnu::visibility("default")]] void coalmine_lua_adopt(lua_State* state,
                                                                  const coalmine_lua_api* given,
                                                                  const void* embedder) {
  using namespace coalmine::stress;
  coalmine_lua_api lua = *given;
  if (lua.newstate == new_stock_state) lua.newstate = luaL_newstate;  // its import has been replaced
  if (is_linked(lua)) lua = linked_lua();                             // and others may have been hooked
  if (!join(lua)) return;
  known_embedder = embedder;
  // Where Lua is linked into the program itself, the code under test cannot be told from the interpreter.
  const bool is_apart =
      !Library(reinterpret_cast<const void*>(calibration_of(lua).stock_allocator)).holds(embedder);
  LuaState::attach(state, lua, is_apart);
  follow_modules(is_apart && is_linked(lua));
}

// loop.lua calls these two.
extern "C" [[gnu::visibility("default")]] int coalmine_lua_next_program(lua_State* thread) {
  using namespace coalmine::stress;
  agent->next_program(lua_gettop(thread) == 0 ? 0 : 1, 0);
  if (LuaState* state = LuaState::of(thread)) state->set_compiling(true);
  return 0;
}

extern "C" [[gnu::visibility("default")]] int coalmine_lua_compiled(lua_State* thread) {
  if (auto* state = coalmine::stress::LuaState::of(thread)) state->set_compiling(false);
  return 0;
}
