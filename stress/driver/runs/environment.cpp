#include "stress/driver/runs/environment.h"

#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <set>

#include "stress/api/entry_points.h"
#include "stress/driver/runs/confinement.h"
#include "stress/driver/runtime_descriptions.h"
#include "system/installation.h"

namespace coalmine::stress {
namespace {

using Environment = std::map<std::string, std::string>;

// Shells and make keep these for themselves.
const std::set<std::string> bookkeeping{"_",      "SHLVL",     "PWD",          "OLDPWD",      "MAKEFLAGS",
                                        "MFLAGS", "MAKELEVEL", "MAKE_TERMOUT", "MAKE_TERMERR"};

std::optional<std::string> users_value(const std::string& name, const Run& run) {
  if (run.alone && run.alone->settings.contains(name)) return run.alone->settings.at(name);
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

bool is_list(const std::string& name) { return coalmine_is_list_variable((name + '=').c_str()); }

// Takes out what Coalmine added to a list that the command has changed since.
std::string without_extension(std::string list, const std::string& name, const Run& run) {
  const std::string users = users_value(name, run).value_or("");
  const std::string& given = run.environment.at(name);
  const std::string ours =
      !users.empty() && given.starts_with(users + ':') ? given.substr(users.size() + 1) : given;
  if (list == ours) return {};
  for (const std::string& part : {':' + ours, ours + ':'}) {
    if (const std::size_t start = list.find(part); start != std::string::npos)
      return list.erase(start, part.size());
  }
  return list;
}

void load_adapters(Environment& environment) {
  for (const RuntimeDescription& runtime : runtime_descriptions()) {
    if (runtime.is_built && !runtime.loaded_beside.empty())
      environment[COALMINE_ADAPTERS_VARIABLE] +=
          fmt::format("{}={}\n", runtime.loaded_beside, runtime.adapter);
    for (const auto& [name, value] : runtime.environment) environment[name] = value;
  }
}

// What a process needs if the user has set nothing.
Environment own_variables(const Run& run, bool preloads_leak_checker) {
  const std::filesystem::path agent = installed_part("libexec/coalmine/agent.so");
  Environment environment{{COALMINE_AGENT_VARIABLE, agent},
                          {session_variable, run.file("session")},
                          {COALMINE_PROCESS_LOG_VARIABLE, run.file("processes")}};
  load_adapters(environment);
  if (run.plan().holder_search.birth_context != 0) environment[COALMINE_EARLY_VARIABLE] = "1";

  if (run.plan().checks_leaks) {
    // The agent asks for the check, so that shells and test runners are left alone.
    environment["LSAN_OPTIONS"] = fmt::format(
        "detect_leaks=1:leak_check_at_exit=0:symbolize=0:malloc_context_size=2:"
        "allocator_may_return_null=1:stack_trace_format='@%o %m':log_path='{}'",
        run.file("leaks").string());
  } else if (run.plan().forked_refusals.count != 0) {
    environment["LSAN_OPTIONS"] = "leak_check_at_exit=0";  // a copy may not make its calls
  }

  std::filesystem::path preload = installed_part("libexec/coalmine/preload.so");
  if (!needs_no_quoting(preload)) {
    std::filesystem::create_symlink(preload, run.file("preload.so"));
    preload = run.file("preload.so");
  }
  environment["LD_PRELOAD"] = (preloads_leak_checker ? "liblsan.so.0:" : "") + preload.string();
  environment["ASAN_OPTIONS"] = "verify_asan_link_order=0";
  return environment;
}

}  // namespace

Environment environment_for(const Run& run, bool preloads_leak_checker) {
  Environment environment;
  std::ofstream for_preload(run.file("processes" COALMINE_VARIABLES_SUFFIX), std::ios::binary);
  for (const auto& [name, value] : own_variables(run, preloads_leak_checker)) {
    for_preload << name << '=' << value << '\0';
    environment[name] = value;
    const auto users = users_value(name, run);
    if (!users || name.starts_with("COALMINE_")) continue;
    if (!is_list(name) && users != value) environment["COALMINE_" + name] = *users;
    if (is_list(name) && !users->empty()) environment[name] = *users + ':' + value;
  }
  if (!run.alone) return environment;

  for (const auto& [name, value] : run.alone->settings) {
    if (value) environment.try_emplace(name, *value);
  }
  environment.merge(settings_for_confinement(*run.alone));
  environment["PWD"] = run.alone->directory;
  return environment;
}

Settings settings_of(const LoggedProcess& process, const Run& run) {
  Settings settings;
  for (const auto& [name, value] : process.variables) {
    const auto given = run.environment.find(name);
    if (!value) continue;
    if (given == run.environment.end()) {
      settings[name] = value;
    } else if (*value != given->second) {
      settings[name] = is_list(name) ? without_extension(*value, name, run) : *value;
    } else if (run.alone && run.alone->settings.contains(name)) {
      settings[name] = run.alone->settings.at(name);
    }
  }
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string name(*variable, std::strcspn(*variable, "="));
    if (is_spelled_by_shells(name) && !process.variables.contains(name) && !run.environment.contains(name))
      settings[name] = std::nullopt;
  }
  std::erase_if(settings, [](const auto& setting) { return bookkeeping.contains(setting.first); });
  return settings;
}

std::vector<std::string> unsetting_options(const Settings& settings) {
  std::vector<std::string> words;
  for (const auto& [name, value] : settings) {
    if (!value) words.insert(words.end(), {"-u", name});
  }
  return words;
}

bool is_spelled_by_shells(const std::string& name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

std::vector<std::string> known_settings() {
  std::vector<std::string> names{"LD_LIBRARY_PATH"};
  for (const RuntimeDescription& runtime : runtime_descriptions())
    names.insert(names.end(), runtime.settings.begin(), runtime.settings.end());
  return names;
}

}  // namespace coalmine::stress
