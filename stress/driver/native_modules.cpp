#include "stress/driver/native_modules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "stress/driver/findings/blame.h"

namespace coalmine::stress {
namespace {

struct NativeModule {
  // By offset.
  std::map<std::uint32_t, std::string> names;
  std::set<std::uint32_t> injected, allocated, start_up;

  // Opening it does not count, if it went on to do more.
  bool was_checked() const {
    const auto is_work = [&](std::uint32_t function) { return !start_up.contains(function); };
    return std::ranges::any_of(allocated, is_work) ? std::ranges::any_of(injected, is_work)
                                                   : !injected.empty();
  }

  std::string list(bool was_injected) const {
    std::multiset<std::string> named;
    for (const std::uint32_t function : allocated) {
      if (injected.contains(function) == was_injected) named.insert(names.at(function));
    }
    const std::size_t nameless = named.erase("");
    std::vector<std::string> parts(named.begin(), named.end());
    if (nameless > 0) parts.push_back(fmt::format("{} with no name", nameless));
    return parts.empty() ? "-" : fmt::to_string(fmt::join(parts, ", "));
  }
};

void add_modules(std::map<std::string, NativeModule>& modules, const Session& session) {
  std::set<std::string_view> interpreters;
  for (const Process& process : session.processes.items()) {
    if (process.interpreter != 0) interpreters.insert(session.modules[process.interpreter - 1].view());
  }
  for (const NativeFunction& function : session.functions.items()) {
    const std::string_view path = session.modules[function.start.module].view();
    if (interpreters.empty() || interpreters.contains(path) ||
        (!function.allocated && !function.was_injected))
      continue;
    NativeModule& module = modules[std::string(path)];
    const std::uint32_t offset = function.start.offset;
    if (module.names[offset].empty()) module.names[offset] = function.name.view();
    module.allocated.insert(offset);
    if (function.was_injected) module.injected.insert(offset);
    if (function.is_start_up) module.start_up.insert(offset);
  }
}

}  // namespace

bool add_native_modules(Report& report, std::span<const Run> passes, bool needs_injection) {
  Table functions{"Native functions that allocated", {"module", "under injection", "never under injection"}};
  std::map<std::string, NativeModule> modules;
  for (const Run& pass : passes) add_modules(modules, pass.session());
  for (const auto& [path, module] : modules) {
    functions.rows.push_back({file_name(path), module.list(true), module.list(false)});
    if (!needs_injection || module.was_checked()) continue;
    report.checks.push_back(
        {file_name(path), Verdict::vacuous,
         "it ran, but no collection was ever injected under it; is the collector stopped?", true});
  }
  if (!modules.empty()) report.tables.push_back(functions);
  return !modules.empty();
}

}  // namespace coalmine::stress
