#include "cli/system/memory.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace coalmine {

std::uint64_t resident_in_session(pid_t leader) {
  std::uint64_t total = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (pid == 0 || getsid(pid) != leader) continue;
    std::uint64_t mapped = 0;
    std::uint64_t resident = 0;
    std::ifstream(entry.path() / "statm") >> mapped >> resident;
    total += resident;
  }
  return total * static_cast<std::uint64_t>(getpagesize());
}

std::uint64_t available_memory() {
  std::ifstream table("/proc/meminfo");
  for (std::string word; table >> word;) {
    if (std::uint64_t kib = 0; word == "MemAvailable:" && table >> kib) return kib * 1024;
  }
  throw std::runtime_error("/proc/meminfo does not say how much memory is available");
}

}  // namespace coalmine
