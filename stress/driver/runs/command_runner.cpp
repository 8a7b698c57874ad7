#include "stress/driver/runs/command_runner.h"

#include <csignal>
#include <fstream>
#include <iostream>

#include "stress/driver/runs/confinement.h"
#include "stress/driver/runs/environment.h"
#include "system/terminal.h"

namespace coalmine::stress {
namespace {

// CI services kill a job some seconds after they ask it to stop.
constexpr double grace_seconds = 2;

bool has_time_for(double seconds) {
  const auto since = seconds_since_interrupt();
  return !since || *since + seconds < grace_seconds;
}

// Programs end in many ways when they cannot write, so any failure but a crash is put down to the pipe.
bool was_ended_by_closed_pipe(const Run& run) {
  return !run.exit.succeeded() &&
         (has_lost_its_reader(STDOUT_FILENO) || has_lost_its_reader(STDERR_FILENO)) &&
         std::ranges::count(run.session().incidents.items(), Incident::Kind::crash, &Incident::kind) == 0;
}

}  // namespace

void show_output(const Run& run) {
  for (const auto& [name, stream] : {std::pair{"output", &std::cout}, {"errors", &std::cerr}}) {
    std::ifstream held(run.file(name), std::ios::binary);
    if (held.peek() != EOF) *stream << held.rdbuf() << std::flush;
  }
}

const Exit& wait_for(Child& child, double timeout, const std::function<void()>& meanwhile) {
  for (const Stopwatch clock; clock.seconds() < timeout && has_time_for(0);) {
    if (child.ends_within(meanwhile ? 0.004 : 0.05)) break;
    if (meanwhile) meanwhile();
  }
  return child.wait(0);
}

bool is_whole_run(const Run& run, std::uint32_t process) {
  const auto logged = run.logged(process);
  // A process that runs alone may have been started through `env`.
  return logged && logged->origin == run.pid && (logged->is_first || run.alone);
}

CommandRunner::CommandRunner(const CommandRunner& parent, std::shared_ptr<const Invocation> alone)
    : options_(parent.options_),
      input_(parent.input_),
      alone_(std::move(alone)),
      has_leak_checker_(parent.has_leak_checker_) {}

CommandRunner CommandRunner::like(const Run& run) const {
  CommandRunner runner(*this, run.alone);
  runner.latest_seconds_ = run.exit.seconds;
  return runner;
}

std::optional<CommandRunner> CommandRunner::alone(const Run& run, std::uint32_t process) const {
  const auto logged = run.logged(process);
  if (!logged || logged->program.empty() || is_whole_run(run, process) || !can_confine()) return std::nullopt;
  Invocation invocation{logged->arguments, logged->directory, settings_of(*logged, run)};
  invocation.command[0] =
      logged->program.find('/') == std::string::npos ? "./" + logged->program : logged->program;
  invocation.seconds = logged->seconds;
  if (logged->input_kind == COALMINE_INPUT_FILE) {
    invocation.input_file = logged->input;
  } else {
    invocation.input = logged->input_kind == COALMINE_INPUT_SHARED ? input_->contents() : logged->input;
  }
  // The input of a process that runs alone is kept only as long as its run.
  if (run.alone && invocation.input_file == std::filesystem::weakly_canonical(run.file("input"))) {
    invocation.input_file.clear();
    invocation.input = run.alone->input;
  }
  return CommandRunner(*this, std::make_shared<const Invocation>(std::move(invocation)));
}

Launch CommandRunner::launch_of(const Run& run, Output output) const {
  const auto destination = [&](const char* name) -> Destination {
    if (output == Output::held) return run.file(name);
    return output == Output::shown ? Stream::inherit : Stream::discard;
  };
  Launch launch{.command = options_.command,
                .environment = run.environment,
                .output = destination("output"),
                .errors = destination("errors")};
  if (output == Output::held) std::ofstream(run.file("output")).flush();
  if (!alone_) return launch;

  launch.command = unsetting_options(alone_->settings);
  if (!launch.command.empty()) launch.command.insert(launch.command.begin(), "env");
  launch.command.insert(launch.command.end(), alone_->command.begin(), alone_->command.end());
  launch.directory = alone_->directory;
  launch.input = alone_->input_file.empty() ? run.file("input") : alone_->input_file;
  if (alone_->input_file.empty()) std::ofstream(launch.input, std::ios::binary) << alone_->input;
  return launch;
}

Run CommandRunner::run(const Plan& plan, Output output, double timeout) {
  const double limit = std::min(timeout, time_limit());
  return run(Run(plan), output, [&](Child& child, Run&) { return wait_for(child, limit); });
}

Run CommandRunner::run(Run run, Output output, const Attend& attend, bool offers_restarts) {
  throw_if_interrupted();
  Plan& plan = run.session().plan;
  plan.only_module.assign(options_.only);
  run.alone = alone_;
  if (!has_time_for(latest_seconds_)) {
    run.exit.timed_out = true;
    return run;
  }
  run.environment = environment_for(run, plan.checks_leaks && !has_leak_checker_);
  Launch launch = launch_of(run, output);
  std::optional<Input::Feed> feed;
  if (!alone_) launch.input = feed.emplace(*input_).path();
  run.log().begin(feed && input_->is_pipe() ? launch.input : "", run.file("output"), offers_restarts);

  std::optional<Child> child;
  const auto start = [&] { run.pid = child.emplace(launch).pid(); };
  try {
    alone_ ? start_confined(*alone_, run.file(""), start) : start();
  } catch (const std::exception&) {
    // The suite has removed its program, its directory or its input.
    if (alone_) return run;
    throw;
  }
  const auto finish = [&](const Exit& exit) {
    run.exit = exit;
    run.log().finish();
    latest_seconds_ = exit.seconds;
  };
  try {
    finish(attend(*child, run));
    if (output == Output::shown && was_ended_by_closed_pipe(run)) {
      std::raise(SIGPIPE);
      throw Interrupted();
    }
  } catch (const Interrupted&) {
    finish(child->kill());
    throw InterruptedRun{.run = run};
  }
  if (run.stale_uses().empty()) check_still_usable(run.file("session"));
  if (!plan.checks_leaks) {
    has_leak_checker_ |= std::ranges::any_of(run.session().processes.items(), &Process::has_leak_checker);
  }
  return run;
}

Run CommandRunner::run_unstressed() { return run(plan_for("none", Guarding::none), Output::dropped); }

const Run& CommandRunner::baseline() {
  if (!baseline_) baseline_ = run_unstressed();
  return *baseline_;
}

double CommandRunner::time_limit() const {
  // Alone, a process may wait for ever on one that is not there.
  return std::min(options_.timeout.seconds, alone_ ? time_to_repeat(alone_->seconds) : no_timeout);
}

double CommandRunner::patience() {
  return std::min(options_.timeout.seconds, 2 + 30 * baseline().exit.seconds);
}

}  // namespace coalmine::stress
