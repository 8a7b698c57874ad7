// LeakSanitizer, if the program has it or the command has preloaded it.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <utility>

#include "stress/session/records.h"

namespace coalmine::stress {

inline void* leak_checker() { return dlsym(RTLD_DEFAULT, "__lsan_do_recoverable_leak_check"); }

// Says whether anything was lost. The report goes to a file, in which the command must find the control. A
// process that was forked after one check has no need of another control.
inline bool check_leaks() {
  static bool has_had_control = false;
  // Several, since a register may still point to the last. They are inverted, so as not to be found.
  std::array<volatile std::uintptr_t, 4> lost{};
  const bool has_control = !std::exchange(has_had_control, true);
  for (auto& block : lost)
    block = ~reinterpret_cast<std::uintptr_t>(has_control ? std::malloc(control_leak_size) : nullptr);
  const bool has_leaks = reinterpret_cast<int (*)()>(leak_checker())() != 0;
  for (auto& block : lost) std::free(reinterpret_cast<void*>(~block));
  return has_leaks;
}

inline void report_leaks_to(const std::string& path) {
  reinterpret_cast<void (*)(const char*)>(dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path"))(path.c_str());
}

}  // namespace coalmine::stress
