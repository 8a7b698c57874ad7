#include "system/memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace coalmine {
namespace {

std::uint64_t size_in_status(pid_t pid, std::string_view label) {
  return number_listed("/proc/" + std::to_string(pid) + "/status", label).value_or(0) * 1024;
}

}  // namespace

std::uint64_t peak_resident(pid_t pid) { return size_in_status(pid, "VmHWM:"); }

Footprint footprint_of_session(pid_t leader) {
  Footprint footprint;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (pid == 0 || getsid(pid) != leader) continue;
    ++footprint.processes;
    footprint.resident += size_in_status(pid, "VmRSS:");
    footprint.code = std::max(footprint.code, size_in_status(pid, "RssFile:"));
  }
  return footprint;
}

std::optional<std::uint64_t> number_listed(const std::filesystem::path& file, std::string_view label) {
  std::ifstream table(file);
  for (std::string word; table >> word;) {
    if (std::uint64_t number = 0; word == label && table >> number) return number;
  }
  return std::nullopt;
}

}  // namespace coalmine
