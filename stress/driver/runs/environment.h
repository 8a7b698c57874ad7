#pragma once

#include <map>
#include <string>

#include "stress/driver/runs/run.h"

namespace coalmine::stress {

// The variables through which every process of a run, however deep, finds its session, and the
// settings of a process that runs alone.
std::map<std::string, std::string> environment_for(const Run& run, bool preloads_leak_checker);

// What the command itself changed in a process's environment.
Settings settings_of(const LoggedProcess& process, const Run& run);

// The options of `env` that unset what the settings do.
std::vector<std::string> unsetting_options(const Settings& settings);

// A shell drops any other variable, and cannot refer to it.
bool is_spelled_by_shells(const std::string& name);

// The user's variables that a replay needs. They say where code is found, and how it is stressed.
std::vector<std::string> known_settings();

}  // namespace coalmine::stress
