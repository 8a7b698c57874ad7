#pragma once

#define UNW_LOCAL_ONLY
#include <coalmine/adapter.h>
#include <libunwind.h>

#include <optional>

#include "stress/agent/stacks/modules.h"

namespace coalmine::stress {

// The cursor refers to `registers` for as long as it is used.
inline bool start_at(const coalmine_caller& caller, unw_context_t& registers, unw_cursor_t& cursor) {
  registers.uc_mcontext.gregs[REG_RIP] = static_cast<greg_t>(caller.pc);
  registers.uc_mcontext.gregs[REG_RSP] = static_cast<greg_t>(caller.sp);
  registers.uc_mcontext.gregs[REG_RBP] = static_cast<greg_t>(caller.fp);
  return unw_init_local(&cursor, &registers) == 0;
}

// A register, in the frame at which libunwind's cursor stands.
inline unw_word_t value_of(unw_cursor_t& cursor, unw_regnum_t name) {
  unw_word_t value = 0;
  unw_get_reg(&cursor, name, &value);
  return value;
}

// What a call leaves as it was, and so where a caller can keep a pointer.
constexpr std::array<unw_regnum_t, 6> preserved_registers{UNW_X86_64_RBX, UNW_X86_64_RBP, UNW_X86_64_R12,
                                                          UNW_X86_64_R13, UNW_X86_64_R14, UNW_X86_64_R15};

inline unw_proc_info_t function_at(unw_cursor_t& cursor) {
  unw_proc_info_t info{};
  unw_get_proc_info(&cursor, &info);
  return info;
}

// Moves to the caller, and describes the frame that it left: nothing for a hidden one or generated code.
inline std::optional<Activation> step_out(unw_cursor_t& cursor, Modules& modules, bool was_interrupted,
                                          bool& has_caller) {
  const std::uintptr_t instruction = value_of(cursor, UNW_REG_IP) - (was_interrupted ? 0 : 1);
  const std::uintptr_t function = function_at(cursor).start_ip;
  has_caller = unw_step(&cursor) > 0;
  const Module* module = modules.containing(instruction);
  if (module == nullptr || module->is_hidden) return std::nullopt;
  return Activation{module->address_of(instruction), module->address_of(function).offset,
                    static_cast<std::uint32_t>(value_of(cursor, UNW_REG_SP))};
}

}  // namespace coalmine::stress
