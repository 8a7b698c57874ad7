// What an adapter needs if it sees a runtime through hooks: on a module's functions, and on its calls of the
// API.
#pragma once

#include <coalmine/adapter.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace coalmine::stress {

// The stack as it would be just inside a function that had been called from there, so that it is named.
inline coalmine_caller inside(const void* function, const coalmine_caller& caller) {
  return {reinterpret_cast<std::uintptr_t>(function) + 1, caller.sp - sizeof(void*), caller.fp};
}

inline coalmine_caller inside(const coalmine_call& call) { return inside(call.function, call.caller); }

// Nothing but code under test is hooked.
inline coalmine_site hooked_site(const coalmine_agent& agent, coalmine_heap* heap,
                                 const coalmine_caller& caller, std::uint64_t key = 0) {
  coalmine_site site{caller};
  agent.identify(heap, &site, key);
  site.under_test = 1;
  return site;
}

// `registers` has a bit for each argument to visit.
template <typename Visit>
void for_each_register(const coalmine_call& call, unsigned registers, Visit visit) {
  for (; registers != 0; registers &= registers - 1) visit(call.arguments[std::countr_zero(registers)]);
}

// One thread's calls of hooked functions that have not returned. Past the deepest, each takes its caller's
// place.
template <typename Notes>
class RunningCalls {
 public:
  struct Entry {
    const coalmine_call* call;
    const void* function;
    [[no_unique_address]] Notes notes;
  };

  // In a hook's `before`. It takes the call's note.
  Entry& enter(coalmine_call& call) {
    drop_abandoned(&call);
    call.note = std::min(depth_, entries_.size() - 1);
    depth_ = call.note + 1;
    return entries_[call.note] = {&call, call.function};
  }

  // At the start of its `after`, and at the end.
  void resume(const coalmine_call& call) {
    if (entries_[call.note].call != &call) entries_[call.note] = {&call, call.function};
    depth_ = call.note + 1;
  }
  void leave(const coalmine_call& call) { depth_ = call.note; }

  // The innermost is the last.
  std::span<Entry> all() {
    drop_abandoned(__builtin_frame_address(0));
    return {entries_.data(), depth_};
  }

  const void* innermost_function() { return all().empty() ? nullptr : entries_[depth_ - 1].function; }

 private:
  // An error skips `after`, and a fiber's stack is another.
  void drop_abandoned(const void* stack_pointer) {
    for (; depth_ > 0; --depth_) {
      const Entry& top = entries_[depth_ - 1];
      if (top.call > stack_pointer && top.call->function == top.function) return;
    }
  }

  std::array<Entry, 64> entries_;
  std::size_t depth_;
};

}  // namespace coalmine::stress
