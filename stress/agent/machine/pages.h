#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace coalmine::stress {

constexpr std::size_t page_size = 4096;

inline std::uintptr_t page_of(std::uintptr_t address) { return address / page_size * page_size; }

// A runtime may keep a tag in all the other bits of a pointer, as NaN boxing does.
constexpr std::uintptr_t address_bits = (std::uintptr_t{1} << 47) - 1;

inline bool is_write_fault(const ucontext_t& interrupted) {
  return (interrupted.uc_mcontext.gregs[REG_ERR] & 2) != 0;
}

}  // namespace coalmine::stress
