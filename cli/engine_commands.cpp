// The commands that work on Coalmine's own engine. Three of them also take another runtime's command.
#include <fmt/core.h>

#include "cli/command.h"
#include "cli/flag_values.h"
#include "cli/runtime_forms.h"
#include "fuzz/campaign/audit.h"
#include "fuzz/campaign/corpus_coverage.h"
#include "fuzz/campaign/distil.h"
#include "fuzz/campaign/planning.h"
#include "fuzz/replay/minimiser.h"
#include "fuzz/replay/plain_run.h"
#include "fuzz/replay/promote.h"
#include "fuzz/replay/replays.h"
#include "fuzz/replay/repro.h"
#include "fuzz/replay/selftest.h"
#include "system/processors.h"

namespace coalmine {
namespace {

Option fault_option(std::vector<std::string>& faults) {
  return {"--fault NAME", &faults, "Turn on a planted fault, or skip a root site; may be repeated"};
}

Option target_option(std::string& target) {
  return {"--target PATH", &target, "Use this fuzz target, such as an embedder's"};
}

Option jobs_option(unsigned& jobs) {
  jobs = available_jobs();
  return {"--jobs", &jobs, "How many processes to run at once"};
}

Option one_target_option(std::string& target) {
  return {"--target TARGET", &target, "Only this target, by name or path"};
}

std::optional<Shard> parse_shard(const std::string& text) try {
  if (text.empty()) return {};
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) throw UsageError("");
  const Shard shard{parse_number<unsigned>(text.substr(0, slash)),
                    parse_number<unsigned>(text.substr(slash + 1))};
  if (shard.number == 0 || shard.number > shard.count) throw UsageError("");
  return shard;
} catch (const UsageError&) {
  throw UsageError(fmt::format("--shard takes I/N, with I from 1 to N, not '{}'", text));
}

Command repro_command() {
  const auto state = std::make_shared<ReproOptions>();
  Command command{
      .name = "repro",
      .summary = "Replay scenarios on the checked engine, or scripts on another runtime",
      .examples =
          "  coalmine repro corpora\n"
          "  coalmine repro bug.scenario --trace --inject none\n"
          "  coalmine repro bug.scenario --gdb",
      .options =
          {{"FILE_OR_DIR", &state->inputs, "Scenarios or scripts, or folders to search for them", true},
           fault_option(state->order.faults),
           {"--inject SCHEDULE", &state->order.inject,
            "In place of the header's: none, every, novel, random:SEED, at:SITE:HIT or refuse:SITE:HIT"},
           {"--executor NAME", &state->order.executor, "In place of the header's: tree, bytecode or both"},
           {"--trace", &state->order.trace, "Print a line for each consult"},
           {"--gdb", &state->gdb, "Open gdb at the collection that matters"},
           target_option(state->target),
           jobs_option(state->jobs)},
      .run = [state] { return reproduce(*state); }};
  return with_runtime_form(std::move(command), state);
}

Command fuzz_command() {
  const auto state = std::make_shared<FuzzOptions>();
  const auto shard = std::make_shared<std::string>();
  Command command{
      .name = "fuzz",
      .summary = "Run a campaign on the engine or on another runtime, or resume one",
      .examples =
          "  coalmine fuzz --time 8h --out night --known known-bugs.txt\n"
          "  coalmine fuzz property_store --time 30s\n"
          "  coalmine fuzz build/my_fuzzer --first",
      .options = {{"TARGET", &state->target,
                   "A target's name or path; by default, all of them, or the faults' own"},
                  {"--time", &state->time, "How long to fuzz, for all the targets together"},
                  jobs_option(state->plan.jobs),
                  {"--seed", &state->plan.seed,
                   "Where the random choices start; by default, or if 0, anywhere"},
                  {"--corpus DIR", &state->corpora,
                   "Start from these scenarios, not the shipped ones, or from a runtime's tests; only read; "
                   "may be repeated"},
                  {"--out DIR", &state->out, "The campaign's folder; by default, coalmine-out"},
                  fault_option(state->plan.faults),
                  {"--known FILE", &state->known, "Signatures that are reported, but do not fail the job"},
                  {"--shard I/N", shard.get(), "Run part I, from 1, of a campaign in N parts"},
                  {"--first", &state->plan.stop_at_first, "Stop at the first finding"}},
      .run = [state] { return plan_and_run_campaign(*state); }};
  command = with_runtime_form(std::move(command), state);
  command.run = [state, shard, run = std::get<std::function<Report()>>(command.run)] {
    state->shard = parse_shard(*shard);
    return run();
  };
  return command;
}

Command minimize_command() {
  const auto state = std::make_shared<MinimizeOptions>();
  Command command{.name = "minimize",
                  .summary = "Shrink a scenario or a script, keeping its finding",
                  .examples =
                      "  coalmine minimize bug.scenario\n"
                      "  coalmine minimize bug.scenario -o small.scenario --time 10s",
                  .options = {{"FILE", &state->file, "A scenario or a script that has a finding", true},
                              {"-o,--out FILE", &state->output,
                               "Where to write the result; by default, NAME.min.EXTENSION"},
                              fault_option(state->faults),
                              target_option(state->target),
                              {"--time", &state->time, "Settle for the best so far after this long"}},
                  .run = [state] { return minimize_file(*state); }};
  return with_runtime_form(std::move(command), state);
}

Command selftest_command() {
  const auto state = std::make_shared<SelftestOptions>();
  return {.name = "selftest",
          .summary = "Check that every planted fault is caught",
          .examples =
              "  coalmine selftest\n"
              "  coalmine selftest --list",
          .options = {{"FAULT", &state->names, "Only these faults"},
                      {"--list", &state->list, "Print the faults' names, one a line"},
                      {"--corpus DIR", &state->corpus,
                       "Take regressions/ from here, not from the shipped corpus"},
                      jobs_option(state->jobs)},
          .run = [state] { return run_selftest(*state); },
          .instead = [state] { return state->list ? std::optional(list_faults()) : std::nullopt; }};
}

Command audit_command() {
  const auto state = std::make_shared<AuditOptions>();
  return {.name = "audit",
          .summary = "Show that each hand-written root is needed, with a witness",
          .examples =
              "  coalmine audit\n"
              "  coalmine audit --target build/my_fuzzer --corpus my_corpus --time 2m",
          .options = {{"SITE", &state->sites, "Only these root sites"},
                      target_option(state->target),
                      {"--corpus DIR", &state->corpora,
                       "Look for witnesses here, not in the shipped corpus; may be repeated"},
                      {"--time", &state->time, "Also fuzz for the missing witnesses, for this long in all"},
                      {"--out DIR", &state->out, "Where that saves them, under witnesses/"},
                      jobs_option(state->jobs)},
          .run = [state] { return audit_roots(*state); }};
}

Command corpus_merge_command() {
  const auto state = std::make_shared<DistilOptions>();
  return {.name = "corpus merge",
          .summary = "Add to a corpus the scenarios that reach something new",
          .examples = "  coalmine corpus merge corpora/seeds coalmine-out",
          .options = {{"INTO", &state->folder, "The corpus, which has a folder for each target", true},
                      {"FROM", &state->sources, "Other corpora, or campaign folders", true},
                      one_target_option(state->target),
                      jobs_option(state->jobs)},
          .run = [state] { return merge_corpora(*state); }};
}

Command corpus_prune_command() {
  const auto state = std::make_shared<DistilOptions>();
  return {.name = "corpus prune",
          .summary = "Remove generated scenarios that reach nothing of their own",
          .examples = "  coalmine corpus prune coalmine-out --dry-run",
          .options = {{"DIR", &state->folder, "A corpus, or a campaign folder", true},
                      {"--dry-run", &state->dry_run, "Only count them"},
                      one_target_option(state->target),
                      jobs_option(state->jobs)},
          .run = [state] { return prune_corpus(*state); }};
}

Command corpus_promote_command() {
  const auto state = std::make_shared<PromoteOptions>();
  return {.name = "corpus promote",
          .summary = "Make a finding into a regression scenario",
          .examples = "  coalmine corpus promote coalmine-out/findings/bug.scenario --name lost-key",
          .options = {{"FILE", &state->file, "A saved finding", true},
                      {"--corpus DIR", &state->corpus, "It goes under regressions/TARGET/ here"},
                      {"--name NAME", &state->name, "By default, its fault's or its file's"},
                      {"--target TARGET", &state->target, "By name or path, in place of the header's"}},
          .run = [state] { return promote_finding(*state); }};
}

Command coverage_command() {
  const auto state = std::make_shared<CoverageOptions>();
  return {
      .name = "coverage",
      .summary = "Show the lines and the consult sites that a corpus reaches",
      .examples =
          "  coalmine coverage --annotate coverage-pages\n"
          "  coalmine coverage --sites corpora coalmine-out/corpus",
      .options = {{"DIR", &state->corpora, "Folders of scenarios; by default, the shipped corpus"},
                  {"--sites", &state->sites_only, "Only the consult sites, which need no other build"},
                  {"--minimum", &state->minimum, "Fail below this percentage of lines"},
                  {"--annotate DIR", &state->pages, "Write the sources as HTML, with a count on each line"},
                  target_option(state->target),
                  jobs_option(state->jobs)},
      .run = [state] { return measure_coverage(*state); }};
}

Command exec_command() {
  const auto state = std::make_shared<PlainRunOptions>();
  return {.name = "exec",
          .summary = "Run a scenario on the plain engine, with nothing injected",
          .examples =
              "  coalmine exec grow.scenario --ceiling 4MiB\n"
              "  coalmine exec grow.scenario --executor tree",
          .options = {{"FILE", &state->file, "The scenario", true},
                      {"--ceiling SIZE", &state->ceiling, "In place of the header's, or of 256MiB"},
                      {"--executor NAME", &state->executor,
                       "tree or bytecode, in place of the header's, or of bytecode"}},
          .run = [state] { return run_plain(*state); },
          .runs_user_program = true};
}

Command functions_command() {
  return {.name = "functions",
          .summary = "List the functions of the scenario language",
          .examples = "  coalmine functions | grep json",
          .run = std::function<Verdict()>(print_functions)};
}

}  // namespace

std::vector<Command> engine_commands() {
  return {repro_command(),    fuzz_command(),         minimize_command(),     selftest_command(),
          audit_command(),    corpus_merge_command(), corpus_prune_command(), corpus_promote_command(),
          coverage_command(), exec_command(),         functions_command()};
}

}  // namespace coalmine
