// Finds the names by which scripts know native functions, such as luv.fs_readdir: a stripped module has no
// others. It allocates nothing in Lua, so it can run wherever a collection could.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "stress/runtimes/lua/dialect.h"

namespace coalmine::stress {

class FunctionNames {
 public:
  FunctionNames(lua_State* main_thread, const Dialect& dialect);

  // Tells the agent, once for each function.
  void name(const void* function);

  // An iterator is in no table, and is named for the function that made it: "yaml.parser()".
  void note_maker(const void* function, const void* maker) { makers_.try_emplace(function, maker); }

  // The same, for a closure that has just been allocated. It can be read at the next call of the allocator.
  void note_closure(const void* block, const void* maker) { closure_ = block, maker_ = maker; }
  void read_closure() {
    if (closure_ != nullptr) [[unlikely]]
      name_closure();
  }

 private:
  // One function may have several names. The least is taken, so that the order of a table does not matter.
  struct Name {
    int rank;
    std::string text;
    auto operator<=>(const Name&) const = default;
  };

  void name_closure();
  void read_registry();
  void read_table(const std::string& prefix, int rank, int levels);
  template <typename Visit>
  void for_each_field(Visit visit);

  const int registry_;
  lua_State* reader_ = nullptr;  // a thread whose stack is free to use
  std::unordered_map<const void*, Name> found_;
  std::unordered_set<const void*> told_;
  const void* last_told_ = nullptr;
  std::unordered_map<const void*, const void*> makers_;
  const void* closure_ = nullptr;
  const void* maker_ = nullptr;
};

}  // namespace coalmine::stress
