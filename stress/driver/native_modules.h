#pragma once

#include "findings/report.h"
#include "stress/driver/runs/run.h"

namespace coalmine::stress {

// Adds the table of native functions that allocated, and says whether there were any. With `needs_injection`,
// a module that ran with none makes the report vacuous.
bool add_native_modules(Report& report, std::span<const Run> passes, bool needs_injection);

}  // namespace coalmine::stress
