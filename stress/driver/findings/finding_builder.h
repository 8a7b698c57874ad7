// Tells what a run recorded as a finding.
#pragma once

#include "stress/driver/findings/holder_search.h"
#include "stress/driver/runs/leaks.h"
#include "stress/driver/runs/run.h"
#include "stress/driver/runs/symptom.h"

namespace coalmine::stress {

// A finding, and what it takes to repeat it or to get past it.
struct Bug {
  Finding finding;
  Run run;
  Death sweep{};
  Birth birth{};  // its context is 0 if no block is known
  std::uint32_t process = 0;
  std::uint64_t consult_at_use = 0;
  HolderStory holder{};
};

// Keeps the first of each signature.
void add_distinct(std::vector<Bug>& bugs, const Bug& bug);

class FindingBuilder {
 public:
  // A finding says which process it was in, if that is not this command. With none, it never does.
  explicit FindingBuilder(std::vector<std::string> command) : command_(std::move(command)) {}

  Bug stale_use(const Run& run, const Incident& incident, const RepeatWithSearch& repeat);

  // These put it down to the run's marked injection, if there was one.
  Bug symptom(const Run& run, const Symptom& symptom);
  Bug leak(const Run& run, const Leak& leak);

  Symbolizer& symbolizer() { return symbolizer_; }

 private:
  Finding freed_block(const Run& run, const Incident& incident, const HolderStory& holder);
  HolderStory holder_of(const Run& run, const Incident& incident, const RepeatWithSearch& repeat);
  Finding unset_field(const Run& run, const Incident& incident);
  Bug after_mark(const Run& run, FindingKind kind, const std::string& effect, const Incident* incident);
  void add_notes(Bug& bug) const;

  std::vector<std::string> command_;
  Symbolizer symbolizer_;
};

}  // namespace coalmine::stress
