// --refuse: each context's first request is really refused. The program may fail as it likes, but must not
// crash, hang, use a freed block or leak.
//
// Each refusal is tried in a copy of its process first. A copy can only clear it. If one goes wrong in a new
// way, or cannot tell, the command is run for that refusal alone, and any finding comes of that run.
#pragma once

#include <optional>

#include "stress/driver/investigation.h"
#include "stress/driver/refusals_in_copies.h"
#include "stress/driver/token.h"

namespace coalmine::stress {

class Refusals {
 public:
  explicit Refusals(Investigation& investigation);

  // Each adds its checks and counts to the report.
  void try_all();
  void try_one(const Token& token);

 private:
  // These give the refusals that were made, and that the program survived.
  std::vector<Refusal> try_guarded(const std::vector<Refusal>& refusals);
  bool run_guarded(const Refusal& refusal, Output output);

  void try_for_leaks(const std::vector<Refusal>& refusals);
  void run_for_leaks(const Refusal& refusal);

  bool is_reported(FindingKind kind, const std::string& place) const;
  void report(const Run& run, const Symptom& symptom);
  void report(const Run& run, const Leak& leak);
  void add_checks(const std::string& if_vacuous) const;

  Investigation& investigation_;
  CommandRunner& runner_;
  const Run leak_baseline_;
  const Leaks usual_leaks_;
  const std::optional<std::string> baseline_failure_;
  std::optional<std::string> leak_check_failure_;  // the first
  std::uint64_t refused_ = 0;
  std::uint64_t leaks_checked_ = 0;
  std::uint64_t forked_ = 0;  // of the refusals: those that needed no guarded run of their own
};

}  // namespace coalmine::stress
