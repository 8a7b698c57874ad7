// `coalmine repro` and `coalmine minimize`, given a runtime's command.
#pragma once

#include "findings/report.h"
#include "fuzz/foreign/script_replays.h"
#include "fuzz/replay/minimiser.h"

namespace coalmine {

// What `fuzz`, `repro` and `minimize` are told of a runtime.
struct ForeignOptions {
  std::vector<std::string> command;
  bool has_no_sandbox = false;
  Duration timeout;      // 0: the default
  std::string settings;  // in place of the script's
};

// An input is a script, or a folder of them.
Report reproduce_scripts(const std::vector<std::string>& inputs, const ForeignOptions& runtime);
Report minimize_script(const MinimizeOptions& options, const ForeignOptions& runtime);

}  // namespace coalmine
