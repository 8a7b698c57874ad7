// What is done to a script as it runs. docs/fuzzing.md describes the words in which a script states them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "stress/session/trial.h"

namespace coalmine {

struct TrialSettings {
  stress::Collecting collecting = stress::Collecting::never;
  std::uint32_t one_in = 1;
  std::uint64_t seed = 0;
  stress::CeilingPlan ceiling{};     // that Coalmine imposes
  std::uint32_t refuses_one_in = 0;  // of a module's requests. 0: none.
  std::uint64_t bytes = 0;           // for the runtime's own flag. 0: a far ceiling.
  stress::Aim::Kind each{};          // one run for each consult, with this aimed at it
  bool guards = true;
  bool must_pass = false;  // an error exit is a finding, if there is none without injection

  bool refuses_at_random() const { return ceiling.refusals > 0 || refuses_one_in > 0; }

  // Throws std::invalid_argument with the cause.
  static TrialSettings parse(std::string_view text);
  std::string text() const;
};

// The first comment in a script that states settings.
struct SettingsLine {
  int number;
  std::string_view text;  // after the label
};
std::optional<SettingsLine> settings_line_in(std::string_view script);

// With these in place of the settings that it states, if it states any.
std::string with_settings(std::string script, const TrialSettings& settings);

// How much is done to a program. Guards, and the second run that a comparison takes, are most of its cost.
enum class Pressure {
  light,  // for programs that are quick to start, and have many consults
  heavy,
  heaviest,  // for those that may have only a few
};

// `lowest_ceiling` is the least that the runtime's own flag can be given, or 0 if the command has none.
TrialSettings random_settings(std::uint64_t seed, std::uint64_t lowest_ceiling, Pressure pressure);

}  // namespace coalmine
