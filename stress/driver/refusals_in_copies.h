// One run of the command, in which each of many refusals is tried in a copy of its process.
#pragma once

#include "stress/driver/investigation.h"
#include "stress/session/forked_refusal.h"

namespace coalmine::stress {

struct Refusal {
  std::uint64_t context;
  bool waits_for_ready;  // its first request in start-up is not the one
};

class RefusalsInCopies {
 public:
  // `plan` says how blocks are guarded, and whether leaks are checked.
  RefusalsInCopies(std::vector<Refusal> refusals, const Plan& plan, Investigation& investigation);

  // Null unless a copy has shown what a run of the command would.
  const ForkedRefusal* result_of(const Refusal& refusal) const;

  // What a finding about it would be named for.
  std::string place_of(const ForkedRefusal& result);

  // What the leak checker wrote in its copy.
  std::string leak_log_of(const ForkedRefusal& result) const;

  const Run& run() const { return run_; }

 private:
  Exit attend(Child& child, double patience) const;

  Symbolizer& symbolizer_;
  Run run_;
  std::shared_ptr<void> mapping_;
  std::span<ForkedRefusal> results_;
  std::vector<bool> is_worker_;                                      // by process
  std::map<std::pair<std::uint32_t, std::uint32_t>, Blame> blames_;  // by runtime
};

}  // namespace coalmine::stress
