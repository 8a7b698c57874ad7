// A state's coroutines, known from their allocations, so that the running line can be read without touching
// any Lua stack.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>

#include "stress/runtimes/lua/allocator_call.h"
#include "stress/runtimes/lua/dialect.h"

namespace coalmine::stress {

class Threads {
 public:
  Threads(const coalmine_lua_api& lua, const Dialect& dialect, lua_State* main_thread);

  // Call this after each request that succeeded.
  void record(const AllocatorCall& request, void* result) {
    if (unbuilt_ != nullptr || request.old_size == size_ || may_be_thread(request)) [[unlikely]] {
      update(request, result);
    }
  }

  // Call this after a refusal that Lua will not retry. If it was a thread's stack, the thread has no calls to
  // read.
  void abandon_unbuilt() { unbuilt_ = nullptr; }

  std::size_t count() const { return by_age_.size(); }

  // The youngest active coroutine among the `searched` youngest, or else the main thread.
  lua_State* running(int searched) const { return by_age_.empty() ? main_ : youngest_active(searched); }

  // Gives the file and the innermost line of Lua in the running thread, or null.
  const char* line(int& number);

 private:
  // Where the allocator is not told types, the size has to do.
  bool may_be_thread(const AllocatorCall& request) const {
    return request.block == nullptr &&
           (dialect_.has_emergency_collection() ? request.old_size == lua_thread : request.size == size_);
  }

  lua_State* youngest_active(int searched) const;
  void update(const AllocatorCall& request, void* result);
  const char* line_in(lua_State* thread, int& number);

  const coalmine_lua_api& lua_;
  const Dialect& dialect_;
  lua_State* const main_;
  DebugRecord located_;
  void* unbuilt_ = nullptr;  // allocated, but with no stack yet
  std::size_t size_ = 0;
  std::uint64_t built_ = 0;
  std::map<std::uint64_t, lua_State*, std::greater<>> by_age_;
  std::unordered_map<void*, std::uint64_t> age_of_block_;
};

}  // namespace coalmine::stress
