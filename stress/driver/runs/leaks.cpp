#include "stress/driver/runs/leaks.h"

#include <cinttypes>
#include <sstream>

namespace coalmine::stress {
namespace {

std::string log_of(const Run& run) {
  std::string log;
  for (const auto& entry : std::filesystem::directory_iterator(run.file(""))) {
    if (entry.path().stem() == "leaks") log += read_file(entry.path());
  }
  return log;
}

bool is_control(const Leak& leak) {
  return leak.bytes == leak.blocks * control_leak_size && leak.module.ends_with("/agent.so");
}

}  // namespace

// Each report is a heading, then a line for malloc and one for its caller.
Leaks leaks_in(const std::string& text) {
  Leaks leaks;
  std::istringstream log(text);
  for (std::string line; std::getline(log, line);) {
    std::uint64_t bytes = 0;
    std::uint64_t blocks = 0;
    if (std::sscanf(line.c_str(), "Direct leak of %" SCNu64 " byte(s) in %" SCNu64, &bytes, &blocks) != 2)
      continue;
    std::getline(std::getline(log, line), line);
    Leak& leak = leaks[line];
    if (line.starts_with('@')) {
      leak.offset = std::strtoull(line.c_str() + 1, nullptr, 16);
      leak.module = line.substr(line.find(' ') + 1);
    }
    leak.blocks += blocks;
    leak.bytes += bytes;
  }
  return leaks;
}

Leaks leaks_in(const Run& run) { return leaks_in(log_of(run)); }

std::optional<std::string> leak_check_failure(const Run& run) {
  if (std::ranges::none_of(run.session().processes.items(), &Process::has_leak_checker)) {
    return "liblsan.so.0 (Debian's liblsan0) could not be preloaded, or the program does not end through "
           "exit()";
  }
  if (log_of(run).find("fatal error") != std::string::npos)
    return "LeakSanitizer needs ptrace, which is denied here";
  if (std::ranges::none_of(leaks_in(run), [](const auto& entry) { return is_control(entry.second); }))
    return "LeakSanitizer did not report a block that Coalmine lost on purpose";
  return std::nullopt;
}

std::optional<Leak> new_leak(const Leaks& leaks, const Leaks& usual) {
  for (const auto& [caller, leak] : leaks) {
    if (!is_control(leak) && (!usual.contains(caller) || leak.blocks > usual.at(caller).blocks)) return leak;
  }
  return std::nullopt;
}

}  // namespace coalmine::stress
