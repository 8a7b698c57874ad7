#include "stress/agent/stacks/wild_jump.h"

#include "stress/agent/stacks/cursor.h"

namespace coalmine::stress {
namespace {

constexpr std::uintptr_t largest_frame = 16 << 10;
constexpr int frames_to_convince = 12;

std::uintptr_t word_at(std::uintptr_t address) { return *reinterpret_cast<const std::uintptr_t*>(address); }

// A direct call is E8 and four bytes. An indirect one is FF, a byte whose middle bits are 2, and up to five.
bool follows_call(std::uintptr_t pc) {
  const auto* code = reinterpret_cast<const std::uint8_t*>(pc);
  for (const int length : {2, 3, 4, 6, 7}) {
    if (code[-length] == 0xff && (code[1 - length] >> 3 & 7) == 2) return true;
  }
  return code[-5] == 0xe8;
}

// From a return address that an earlier call left behind, unwinding soon meets something that is no code.
bool unwinds_through_code(const coalmine_caller& from, Modules& modules) {
  unw_cursor_t cursor;
  unw_context_t registers{};
  if (!start_at(from, registers, cursor)) return false;
  for (int depth = 0; depth < frames_to_convince; ++depth) {
    if (modules.containing(value_of(cursor, UNW_REG_IP)) == nullptr) return false;
    const bool has_rules = function_at(cursor).end_ip > function_at(cursor).start_ip + 1;
    if (!has_rules) return false;
    if (const int more = unw_step(&cursor); more <= 0) return more == 0 && depth > 1;
  }
  return true;
}

}  // namespace

std::optional<coalmine_caller> caller_before_wild_jump(const ucontext_t& interrupted, Modules& modules,
                                                       bool (*is_readable)(std::uintptr_t)) {
  const auto sp = static_cast<std::uintptr_t>(interrupted.uc_mcontext.gregs[REG_RSP]);
  const auto fp = static_cast<std::uintptr_t>(interrupted.uc_mcontext.gregs[REG_RBP]);
  for (std::uintptr_t slot = sp; slot < sp + largest_frame && is_readable(slot); slot += sizeof slot) {
    const std::uintptr_t pc = word_at(slot);
    if (modules.containing(pc) == nullptr || !is_readable(pc - sizeof pc) || !follows_call(pc)) continue;
    const bool has_frame_pointer = slot == fp + sizeof fp;
    const coalmine_caller caller{pc, slot + sizeof slot, has_frame_pointer ? word_at(fp) : fp};
    // After a call, it is on top.
    if (slot == sp || unwinds_through_code(caller, modules)) return caller;
  }
  return std::nullopt;
}

}  // namespace coalmine::stress
