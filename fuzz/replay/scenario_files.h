// Scenarios on disk: finding and reading them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "engine/language/scenario.h"
#include "findings/report.h"
#include "system/usage_error.h"

namespace coalmine {

// The extension of an input that only the reader is to see.
constexpr std::string_view bytes_extension = ".bytes";

// Every scenario under the folder, in order: *.scenario, *.bytes, and what libFuzzer names by a hash. Hidden
// files and folders are left out. Throws UsageError.
std::vector<std::filesystem::path> scenarios_under(const std::filesystem::path& folder);
std::vector<std::filesystem::path> scenarios_in(const std::vector<std::filesystem::path>& folders);

// Reads no more than shows that a file is too large, and waits for no writer. Throws UsageError.
std::string read_scenario_text(const std::filesystem::path& file);
Scenario read_scenario_file(const std::filesystem::path& file);

// "FILE:LINE: cause"
UsageError located(const std::filesystem::path& file, const ScenarioError& error);

// For files that need not survive a power cut, where `write_file` would be too slow.
void write_scratch_file(const std::filesystem::path& file, std::string_view contents);

}  // namespace coalmine
