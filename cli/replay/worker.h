// A fuzz target, kept running to replay one scenario after another. Whatever becomes of it is a result.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/replay/target.h"
#include "cli/system/child.h"
#include "fuzz/protocol.h"
#include "probe/report.h"

namespace coalmine {

// A process that holds this much, beyond twice its scenario's ceiling, is out of memory.
constexpr std::uint64_t resident_allowance = std::uint64_t{2} << 30;

struct Replay {
  Check check;
  std::optional<Finding> finding;
  Counts counts;
  std::vector<Plot> plots;

  bool is_sound() const { return check.verdict == Verdict::clean || check.verdict == Verdict::vacuous; }
  bool shows(const std::string& signature) const { return finding && finding->signature == signature; }
};

struct FaultEntry {
  std::string name;
  std::string kind;
  std::string target;
};

struct NamedSite {
  std::string name;
  std::string file;
  std::string line;
  bool holds_in_flight = false;  // of a consult site

  std::string place() const;  // "FILE:LINE"
};

// What a target says of itself.
struct Description {
  std::vector<std::string> evidence;  // the counts that a campaign must show
  std::vector<FaultEntry> faults;
  std::vector<NamedSite> root_sites;
  std::vector<NamedSite> consult_sites;
};

class Worker {
 public:
  // Throws UsageError if the program is not a fuzz target. Of `launch`, `output` and `environment` count.
  explicit Worker(TargetProgram target, Launch launch = {.output = Stream::discard});

  const TargetProgram& target() const { return target_; }
  const Launch& launch() const { return launch_; }
  const Description& description() const { return description_; }

  Replay replay(WorkOrder order);

  // Throws UsageError if the order's faults, schedule or executor would be refused with any scenario.
  void check_settings(WorkOrder order);

 private:
  std::optional<Report> ask(const WorkOrder& order);
  Report last_words(const WorkOrder& order);
  std::string command_for(const WorkOrder& order) const;

  TargetProgram target_;
  Launch launch_;
  std::optional<Child> child_;
  bool out_of_memory_ = false;
  Description description_;
};

}  // namespace coalmine
