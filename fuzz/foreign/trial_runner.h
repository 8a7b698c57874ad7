// Runs programs on the user's runtime, each in the quickest way that its order allows.
#pragma once

#include "fuzz/foreign/runtime_process.h"
#include "fuzz/foreign/trial_settings.h"
#include "fuzz/programs/program_source.h"

namespace coalmine {

// From the most faithful to the quickest. A runtime that lacks one gets the one before.
enum class Start {
  afresh,
  forked,  // after start-up
  reused,  // in a fork that has run other programs
};

struct TrialOrder {
  TrialSettings settings;
  Start start = Start::afresh;
  double seconds = 0;  // of processor time
  bool is_replay = false;
  std::string file;      // that holds the script already. Only `afresh` with a far ceiling heeds it.
  bool compares = true;  // the output with that of a run with nothing injected

  // As in stress::Aim.
  std::uint32_t aimed_consult = 0;
  std::uint64_t aimed_context = 0;
  stress::HolderQuery holder_search{};

  bool halves_stack = false;  // only `afresh` heeds it
};

struct TrialResult {
  Exit exit;
  bool was_forked = false;
  double seconds = 0;    // of processor time, or all that it was allowed if it was stopped
  long page_faults = 0;  // of a new process
  stress::TrialRecord record{};
  std::shared_ptr<stress::Run> run;            // its feedback lasts until the next trial
  const stress::Incident* incident = nullptr;  // the first stale use, or else the first of any kind

  // How it ended, and the first line of its errors.
  std::string last_words() const;
};

class TrialRunner {
 public:
  explicit TrialRunner(RuntimeCommand command) : command_(std::move(command)) {}

  TrialResult run(const ForeignScript& script, const TrialOrder& order);

  const RuntimeCommand& command() const { return command_; }

  // The processor time of this process and of all the trials so far. Limits on a search are set by it, so
  // that the machine's load does not change what is found.
  double seconds_used() const;

 private:
  TrialResult run_forked(const ForeignScript& script, const TrialOrder& order);
  TrialResult run_afresh(const ForeignScript& script, const TrialOrder& order);
  bool start_server();
  std::optional<Exit> run_in_server(const TrialOrder& order);
  void write_plan(RuntimeProcess& process, const ForeignScript& script, const TrialOrder& order,
                  const std::string& file) const;
  static TrialResult result_of(RuntimeProcess& process, Exit exit, std::size_t earlier_incidents);

  const RuntimeCommand command_;
  std::optional<RuntimeProcess> server_;
  int programs_in_child_ = 0;  // 0: no child is waiting
  bool is_child_spoilt_ = false;
  double childs_seconds_ = 0;
  double trials_seconds_ = 0;
};

}  // namespace coalmine
