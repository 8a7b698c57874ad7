#include "fuzz/replay/plain_run.h"

#include <fmt/core.h>

#include "canaries/canary.h"

#include "engine/vm/runtime.h"
#include "fuzz/replay/scenario_files.h"
#include "system/program_pages.h"
#include "system/text.h"

namespace coalmine {
namespace {

const ConsultSite program_site{"program"};

std::optional<std::size_t> ceiling_in(const std::string& flag) {
  if (flag.empty()) return std::nullopt;
  const std::optional<std::size_t> ceiling = read_size(flag);
  if (ceiling.value_or(0) == 0 || *ceiling > max_ceiling) {
    throw UsageError(fmt::format("--ceiling takes a size such as 64KiB, up to {}, not '{}'",
                                 print_size(max_ceiling), flag));
  }
  return ceiling;
}

ExecutorKind executor_for(const std::string& flag, const Header& header) {
  if (flag.empty()) return header.executor.value_or(ExecutorKind::bytecode);
  if (const std::optional<ExecutorKind> kind = executor_named(flag)) return *kind;
  throw UsageError(fmt::format("--executor takes tree or bytecode, not '{}'", flag));
}

// A call that recursion repeats is printed once.
void print_trace(const std::vector<std::string>& trace) {
  for (std::size_t i = 0, next = 0; i < trace.size(); i = next) {
    while (next < trace.size() && trace[next] == trace[i]) ++next;
    fmt::print(stderr, "  in {}{}\n", trace[i], next - i > 1 ? fmt::format(" ({} times)", next - i) : "");
  }
}

void print_ending(const std::string& file, const Outcome& outcome) {
  std::fflush(stdout);
  const std::string place = outcome.line > 0 ? fmt::format("{}:{}", file, outcome.line) : file;
  fmt::print(stderr, "{}: {}: {}\n", printable(place), name_of(outcome.ending), printable(outcome.message));
  print_trace(outcome.trace);
}

}  // namespace

Verdict run_plain(const PlainRunOptions& options) try {
  release_program_pages();  // room for the file, which is read before its ceiling is known
  const Scenario scenario =
      read_scenario_under_ceiling(read_scenario_text(options.file), ceiling_in(options.ceiling));
  const ExecutorKind executor = executor_for(options.executor, scenario.header);
  const StandardFunctions functions;
  const Program program(scenario.body, functions);
  Runtime runtime(program, options_for(scenario.header));
  Charge program_charge(runtime.heap());
  program_charge.add(program_site, scenario.program_bytes);
  release_program_pages();  // and for the unwinding tables that the first error reads
  const Outcome outcome = runtime.run(executor);
  if (outcome.ending == Ending::completes) return Verdict::clean;
  print_ending(options.file, outcome);
  return Verdict::finding;
} catch (const ScenarioError& error) {
  throw located(options.file, error);
}

Verdict print_functions() {
  constexpr std::string_view introduction = R"(# Functions

The functions of the [scenario language](scenarios.md), as `coalmine functions` prints them.

In a signature, `a|b` is an operand of either kind, `a?` is an optional one, and `a...` is any number of them.
A `body` is an expression that the function evaluates when it chooses. To *charge* bytes is to count them
against the memory ceiling. [engine.md](engine.md#finalizers) explains wrappers, halves, husks and drains.
)";
  fmt::print("{}{}", introduction, StandardFunctions().reference());
  return Verdict::clean;
}

}  // namespace coalmine
