// Runs a scenario on the checked engine, under every oracle.
#pragma once

#include <optional>
#include <string>

#include "canaries/block_history.h"
#include "canaries/canary.h"
#include "canaries/evidence_tally.h"

namespace coalmine {

inline constexpr std::uint64_t default_steps = 4'000'000;

// What became of one consult, or of a collection that no consult ran.
struct ConsultRecord {
  Consult consult;
  int line = 0;
  std::size_t used_before = 0;
  std::size_t used_after = 0;
  unsigned causes = 0;  // a bit for each Cause that collected
  bool in_flight = false;
  bool frame_only = false;
  std::optional<Reason> refusal;

  bool collected_for(Cause cause) const { return (causes >> static_cast<unsigned>(cause) & 1) != 0; }
};

// For traces, plots, coverage and the fuzzer's features. It cannot change a verdict.
class ConsultObserver {
 public:
  virtual ~ConsultObserver() = default;
  virtual void run_began(ExecutorKind) {}
  virtual void consulted(const ConsultRecord&) = 0;
};

struct VerifyOptions {
  std::string name;     // of the scenario's file, for findings
  bool stacks = false;  // findings get native stacks
  ConsultObserver* observer = nullptr;
  PagePool* pages = nullptr;  // to reuse from one scenario to the next
};

struct Verification {
  Verdict verdict = Verdict::clean;  // clean, finding or vacuous
  std::string detail;                // how the program ended, or why nothing was verified
  std::optional<Finding> finding;
  EvidenceTally tally;
  Outcome outcome;  // of the last run under the scenario's schedule
};

// Runs it in each executor that its header names, once more with nothing injected to compare the output, and
// last with the seam idle.
// The header's faults are the caller's to plant. Throws ScenarioError.
Verification verify(const Scenario& scenario, const FunctionTable& functions,
                    const VerifyOptions& options = {});

}  // namespace coalmine
