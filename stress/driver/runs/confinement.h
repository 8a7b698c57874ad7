// Keeps a process that is run outside its test suite from changing the user's files. Within the suite, its
// runner may have put those aside first, and put them back afterwards.
#pragma once

#include <functional>
#include <map>

#include "stress/driver/runs/invocation.h"

namespace coalmine::stress {

// It takes Landlock, from Linux 5.13.
bool can_confine();

// The children that `start` makes can write only to devices, to `also`, and to those temporary folders that
// hold neither the process's directory nor the user's.
void start_confined(const Invocation& process, const std::filesystem::path& also,
                    const std::function<void()>& start);

// A TMPDIR that it can write to, if the usual one is not. Some runtimes do not start without one.
std::map<std::string, std::string> settings_for_confinement(const Invocation& process);

}  // namespace coalmine::stress
