#include "stress/runtimes/lua/threads.h"

#include <utility>

namespace coalmine::stress {

Threads::Threads(const coalmine_lua_api& lua, const Dialect& dialect, lua_State* main_thread)
    : lua_(lua), dialect_(dialect), main_(main_thread) {
  // There the global state follows the main thread.
  if (!dialect.has_emergency_collection())
    size_ = dialect.global_state_of(main_thread) - reinterpret_cast<const std::byte*>(main_thread);
}

void Threads::update(const AllocatorCall& request, void* result) {
  if (request.size == 0) {
    if (request.block == unbuilt_) unbuilt_ = nullptr;
    if (const auto gone = age_of_block_.extract(request.block)) by_age_.erase(gone.mapped());
    return;
  }
  // What follows a thread's block is its stack.
  if (void* block = std::exchange(unbuilt_, nullptr); block != nullptr && request.block == nullptr) {
    auto* thread = reinterpret_cast<lua_State*>(static_cast<char*>(block) + dialect_.thread.extra_space);
    if (dialect_.global_state_of(thread) == dialect_.global_state_of(main_)) {
      age_of_block_[block] = ++built_;
      by_age_[built_] = thread;
    }
  }
  if (!may_be_thread(request)) return;
  unbuilt_ = std::memset(result, 0, request.size);  // it may hold what is left of a thread
  size_ = request.size;
}

lua_State* Threads::youngest_active(int searched) const {
  DebugRecord call;
  for (const auto& [age, thread] : by_age_) {
    if (lua_.status(thread) == 0 && lua_.getstack(thread, 0, &call) != 0) return thread;
    if (--searched == 0) break;
  }
  return main_;
}

const char* Threads::line(int& number) {
  const char* file = line_in(running(64), number);
  return file != nullptr ? file : line_in(main_, number);
}

const char* Threads::line_in(lua_State* thread, int& number) {
  for (int level = 0; level < 8 && lua_.getstack(thread, level, &located_) != 0; ++level) {
    lua_.getinfo(thread, "Sl", &located_);
    number = located_.line(dialect_);
    if (number > 0)
      return located_.source()[0] == '@' ? located_.source() + 1 : located_.short_source(dialect_);
  }
  return nullptr;
}

}  // namespace coalmine::stress
