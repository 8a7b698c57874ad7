// Memory in use now, in bytes, as /proc reports it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace coalmine {

// The most that one process has held. 0 if it has gone.
std::uint64_t peak_resident(pid_t pid);

// What a Child and all that it has started hold now.
struct Footprint {
  std::uint64_t resident = 0;  // pages that they share count once for each
  std::uint64_t code = 0;      // the most that one of them has resident from files
  std::uint64_t processes = 0;
};

Footprint footprint_of_session(pid_t leader);

// The number after the word `label`, in a table such as /proc/meminfo.
std::optional<std::uint64_t> number_listed(const std::filesystem::path& file, std::string_view label);

}  // namespace coalmine
