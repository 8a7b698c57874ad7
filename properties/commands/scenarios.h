// What the tests of the scenario commands start from.
#pragma once

#include <algorithm>
#include <set>

#include "properties/support/end_to_end.h"

namespace coalmine {

// Clean, with a canary in flight; and a finding under `growth_fault`.
inline const std::string growing =
    "coalmine 1\nceiling 64KiB\n\na = object()\nrepeat(20, set(a, key(), canary()))\n";
inline const std::string growth_fault = "unrooted-property-value";
inline const std::string idle = "coalmine 1\n\nadd(1, 2)\n";

class ScenarioCommand : public EndToEnd {
 protected:
  // A brief campaign from an empty corpus, in the default folder.
  std::vector<std::string> fuzzing(std::vector<std::string> arguments) const {
    create_directories(folder / "empty");
    arguments.insert(arguments.begin(), {"fuzz", "--jobs", "1", "--corpus", "empty"});
    return arguments;
  }

  std::set<std::string> files_in(const std::string& name) const {
    std::set<std::string> files;
    std::error_code absent;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / name, absent)) {
      if (entry.is_regular_file()) files.insert(entry.path().lexically_relative(folder.path()));
    }
    return files;
  }
};

inline std::size_t body_lines(const std::string& scenario) {
  return std::count(scenario.begin() + static_cast<std::ptrdiff_t>(scenario.find("\n\n")) + 2, scenario.end(),
                    '\n');
}

}  // namespace coalmine
