#include "stress/driver/debugging.h"

#include <fcntl.h>
#include <fmt/core.h>

namespace coalmine::stress {
namespace {

void attach_gdb(pid_t pid, const Input& input) {
  // A file on standard input is the program's, so then gdb reads the terminal.
  const bool has_no_commands = input.is_file() || (input.is_device() && isatty(STDIN_FILENO) == 0);
  const bool reads_terminal = has_no_commands && Descriptor(open("/dev/tty", O_RDONLY | O_CLOEXEC)).is_open();
  run_child(
      {.command = {"gdb", "-q", "-p", std::to_string(pid), "-ex", "continue", "-ex", "backtrace 16", "-ex",
                   "echo Stopped just before the injection. `continue` runs on to its effect.\\n"},
       .input = reads_terminal    ? "/dev/tty"
                : input.is_file() ? "/dev/null"
                                  : "",
       .output = Stream::inherit,
       .errors = Stream::inherit,
       .interactive = true});
}

}  // namespace

void debug(const Bug& bug, CommandRunner& runner) {
  Plan plan = bug.run.plan();
  plan.checks_leaks = false;
  // Those that were added during the run would get it past this very bug.
  for (const auto& [incident, count] : bug.run.avoidances_before) {
    if (incident->process == bug.process) plan.avoidance_count = count;
  }
  plan.stop = bug.sweep.point;
  plan.stop_process = bug.process;
  plan.stop_command = bug.run.session().processes[bug.process].command;

  const Run run = runner.like(bug.run).run(Run(plan), Output::shown, [&](Child& child, const Run& running) {
    const auto& stopped = running.session().stopped_pid;
    for (double waited = 0; stopped == 0 && waited < runner.options().timeout.seconds; waited += 0.01) {
      if (child.ends_within(0.01)) break;
    }
    if (stopped != 0) attach_gdb(stopped, runner.input());
    return child.kill();
  });
  if (run.session().stopped_pid == 0)
    fmt::print(stderr, "coalmine: gdb was not started: the run made no such injection\n");
}

}  // namespace coalmine::stress
