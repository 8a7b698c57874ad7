// The user's command, or one process of it, which can be run any number of times under different plans.
#pragma once

#include <optional>

#include "stress/driver/options.h"
#include "stress/driver/runs/input.h"
#include "stress/driver/runs/run.h"

namespace coalmine::stress {

// Held output is shown later by `show_output`, if the run turns out to be the one that counts.
enum class Output { shown, held, dropped };

void show_output(const Run& run);

// Thrown when a signal or a closed pipe ends a run. It holds what was recorded until then.
struct InterruptedRun : Interrupted {
  Run run;
};

// As Child::wait, calling `meanwhile` every few milliseconds. Under an InterruptShield, the time runs out a
// moment after a signal.
const Exit& wait_for(Child& child, double timeout, const std::function<void()>& meanwhile = {});

class CommandRunner {
 public:
  explicit CommandRunner(const StressOptions& options)
      : options_(options), input_(std::make_shared<Input>(options.gdb)) {}

  // A runner of whatever that run ran.
  CommandRunner like(const Run& run) const;

  // A runner of one process of the run by itself, confined. None if the process is all that the run ran, or
  // cannot be started again.
  std::optional<CommandRunner> alone(const Run& run, std::uint32_t process) const;

  Run run(const Plan& plan, Output output, double timeout = no_timeout);

  // Starts a new run, and calls `attend` in place of waiting. With `offers_restarts`, that has to answer the
  // requests in the process log.
  using Attend = std::function<Exit(Child&, Run&)>;
  Run run(Run run, Output output, const Attend& attend, bool offers_restarts = false);

  // A run with nothing injected, guarded or overwritten. The first is kept.
  Run run_unstressed();
  const Run& baseline();

  // The longest that any run may take.
  double time_limit() const;

  // How long a run with few injections may take before it counts as hung.
  double patience();

  const StressOptions& options() const { return options_; }
  const Input& input() const { return *input_; }

 private:
  CommandRunner(const CommandRunner& parent, std::shared_ptr<const Invocation> alone);
  Launch launch_of(const Run& run, Output output) const;

  const StressOptions& options_;
  std::shared_ptr<Input> input_;
  std::shared_ptr<const Invocation> alone_;
  std::optional<Run> baseline_;
  bool has_leak_checker_ = false;
  double latest_seconds_ = 0;
};

// Whether the process is the one that the run started, or a fork of it.
bool is_whole_run(const Run& run, std::uint32_t process);

// Leaves room for guarding every block in what took so long without.
inline double time_to_repeat(double seconds) { return 10 + 30 * seconds; }

}  // namespace coalmine::stress
