#include "stress/runtimes/lua/function_names.h"

#include <dlfcn.h>

#include <utility>

#include "stress/runtimes/lua/calls.h"

namespace coalmine::stress {
namespace {

// Lower is better.
enum Rank { in_module, in_metatable, in_globals = 10, made_by_a_call = 20 };

// A larger table holds data.
constexpr int most_fields = 1000;

}  // namespace

FunctionNames::FunctionNames(lua_State* main_thread, const Dialect& dialect) : registry_(dialect.registry) {
  lua_pushlightuserdata(main_thread, this);
  reader_ = lua_newthread(main_thread);
  lua_rawset(main_thread, registry_);
}

void FunctionNames::name(const void* function) {
  read_closure();
  if (std::exchange(last_told_, function) == function || !told_.insert(function).second) return;
  Dl_info symbol{};
  if (!found_.contains(function) && dladdr(function, &symbol) != 0 && symbol.dli_saddr == function &&
      std::string_view(symbol.dli_sname).starts_with("luaopen_"))
    return agent->name_function(function, symbol.dli_sname, 1);
  if (!found_.contains(function)) read_registry();
  if (!found_.contains(function) && found_.contains(makers_[function]))
    found_[function] = {made_by_a_call, found_[makers_[function]].text + "()"};
  if (found_.contains(function)) agent->name_function(function, found_[function].text.c_str(), 0);
}

void FunctionNames::name_closure() {
  if (const void* function = function_in_closure(std::exchange(closure_, nullptr)))
    note_maker(function, maker_);
}

// Visits the fields with string keys of the table on top, with the value on top.
template <typename Visit>
void FunctionNames::for_each_field(Visit visit) {
  const int table = lua_gettop(reader_);
  lua_pushnil(reader_);
  for (int i = 0; i < most_fields && lua_next(reader_, table) != 0; ++i, lua_settop(reader_, -2)) {
    if (lua_type(reader_, -2) == lua_string) visit(std::string_view(lua_tolstring(reader_, -2, nullptr)));
  }
  lua_settop(reader_, table);
}

void FunctionNames::read_registry() {
  lua_settop(reader_, 0);
  lua_pushvalue(reader_, registry_);
  for_each_field([&](std::string_view key) {
    if (lua_type(reader_, -1) != lua_table || key == "_PRELOAD") return;
    if (key != "_LOADED") return read_table(std::string(key) + ':', in_metatable, 2);
    for_each_field([&](std::string_view module) {
      if (module == "_G") return read_table("", in_globals, 2);
      read_table(std::string(module) + '.', in_module, 2);
    });
  });
  lua_settop(reader_, 0);
}

// Of the value on top, which may be the function itself.
void FunctionNames::read_table(const std::string& prefix, int rank, int levels) {
  if (const lua_CFunction function = lua_tocfunction(reader_, -1)) {
    const Name name{rank, prefix.substr(0, prefix.size() - 1)};
    Name& known = found_.try_emplace(reinterpret_cast<const void*>(function), name).first->second;
    known = std::min(known, name);
  } else if (levels > 0 && lua_type(reader_, -1) == lua_table) {
    for_each_field([&](std::string_view key) {
      const bool is_table = lua_type(reader_, -1) == lua_table;
      if (!is_table && lua_tocfunction(reader_, -1) == nullptr) return;
      if (is_table && key == "__index") return read_table(prefix, rank, levels - 1);
      read_table(prefix + std::string(key) + '.', is_table ? rank + 2 : rank, levels - 1);
    });
  }
}

}  // namespace coalmine::stress
