// Walks the native stack at every allocation, which libunwind is too slow to do. So libunwind is asked once
// about each return address, and its answer is kept as a rule that takes a few instructions to apply.
#pragma once

#include <coalmine/adapter.h>
#include <ucontext.h>

#include <cstdint>
#include <unordered_map>

#include "stress/agent/stacks/modules.h"
#include "stress/agent/stacks/table_memory.h"
#include "stress/session/session.h"

namespace coalmine::stress {

using Caller = coalmine_caller;

// A return address.
struct CallSite : FrameRule {
  std::uintptr_t pc;
  std::uint64_t id;  // the same in every run
  const Module* module;

  bool is_hidden() const { return module != nullptr && module->is_hidden; }

  Activation activation(std::uintptr_t frame) const {
    return {module->address_of(pc - 1), function, static_cast<std::uint32_t>(frame)};
  }
};

// Whether a signal interrupted this function, or one that it had just called.
bool is_inside(ucontext_t& interrupted, void (*function)(void*));

class Unwinder {
 public:
  Unwinder(Session& session, Modules& modules);

  // Calls `visit(site, frame)`, innermost first, until it returns false. Between two calls, `on_step(caller)`
  // is told of each return address that is read.
  template <typename Visit, typename OnStep = void (*)(const Caller&)>
  void walk(Caller at, Visit visit, OnStep on_step = [](const Caller&) {}) {
    for (Position* position = &position_of(at.sp);;) {
      if (position->site->pc != at.pc) [[unlikely]]
        position->site = &look_up(at);
      const CallSite& site = *position->site;
      const bool has_caller = step(site, at);
      if ((!site.is_hidden() && !visit(site, at.sp)) || !has_caller) return;
      on_step(at);
      if (position->next->sp != at.sp) [[unlikely]]
        position->next = &position_of(at.sp);
      position = position->next;
    }
  }

  // Quicker than Modules::containing.
  const Module* module_of(const Caller& caller) { return look_up(caller).module; }

  bool is_in_function(const CallSite& site, const Caller& caller) {
    const CallSite& other = look_up(caller);
    return site.module == other.module && site.function == other.function;
  }

  void capture(const Caller& caller, StackSnapshot& snapshot);
  void capture(ucontext_t& interrupted, StackSnapshot& snapshot);

  // Another library may take the place of one that was unloaded.
  void forget_unloaded_code();
  std::uint32_t unloads() const { return unloads_; }

 private:
  static bool step(const CallSite& site, Caller& at) {
    constexpr std::uintptr_t largest_frame = 8 << 20;
    const auto word_at = [](std::uintptr_t address) { return *reinterpret_cast<std::uintptr_t*>(address); };
    if (site.step == CallSite::Step::by_size) {
      at.sp += site.frame_size;
    } else if (site.step == CallSite::Step::by_frame_pointer && at.fp - at.sp < largest_frame) {
      at.sp = at.fp + 16;
    } else {
      return false;
    }
    at.pc = word_at(at.sp - 8);
    if (site.saved_fp != 0) at.fp = word_at(at.sp - site.saved_fp);
    return at.pc != 0;
  }

  // What the last walk found at one depth of the stack. Outer frames seldom change between two walks, and a
  // step that is guessed does not have to wait for the one before.
  struct Position {
    std::uintptr_t sp;
    const CallSite* site;
    Position* next;
  };

  Position& position_of(std::uintptr_t sp) {
    Position& position = positions_[sp / 16 % positions_.size()];
    if (position.next == nullptr) position = {sp, &nowhere, &position};
    position.sp = sp;
    return position;
  }

  [[gnu::always_inline]] CallSite& look_up(const Caller& at) {
    CallSite*& recent = recent_[at.pc % recent_.size()];
    if (recent == nullptr || recent->pc != at.pc) [[unlikely]]
      recent = &find(at);
    return *recent;
  }

  CallSite& find(Caller at);
  CallSite learn(const Caller& at);

  Session& session_;
  Modules& modules_;
  std::uint32_t unloads_ = 0;
  TableMemory memory_{session_.plan};
  std::pmr::unordered_map<std::uintptr_t, CallSite> sites_{&memory_};
  static constexpr CallSite nowhere{};
  std::array<Position, 256> positions_{};
  std::array<CallSite*, 1024> recent_{};
};

}  // namespace coalmine::stress
