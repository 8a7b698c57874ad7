#pragma once

#include <cstdint>
#include <vector>

namespace coalmine::stress {

struct Mapping {
  std::uintptr_t start, end;
  int access;  // as for mprotect
  bool is_shared;
  std::uint64_t inode;  // of a shared one's file
};

// This process's, in order. None if /proc cannot be read.
std::vector<Mapping> read_mappings();

}  // namespace coalmine::stress
