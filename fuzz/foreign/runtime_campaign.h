// `coalmine fuzz`, given a runtime's command.
#pragma once

#include "fuzz/campaign/planning.h"
#include "fuzz/foreign/script_commands.h"

namespace coalmine {

// With the campaign's --corpus, these say what the programs are made of.
struct ProgramOptions {
  std::string language;
  std::vector<std::string> modules;
};

// The processor time that a generated program may take.
constexpr double default_program_seconds = 0.25;

Report fuzz_runtime(const FuzzOptions& options, const ProgramOptions& programs,
                    const ForeignOptions& runtime);

}  // namespace coalmine
