#include "stress/driver/evidence.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <set>

#include "stress/driver/findings/blame.h"
#include "stress/driver/native_modules.h"
#include "stress/driver/runtime_descriptions.h"

namespace coalmine::stress {
namespace {

using Tally = std::map<std::string, int>;

bool is_program_of(const RuntimeDescription& runtime, const std::string& program) {
  return fnmatch(runtime.program.c_str(), file_name(program).c_str(), FNM_EXTMATCH) == 0;
}

Counts counts_of(const Session& session) {
  Counts counts;
  for (const Process& process : session.processes.items()) {
    add_counts(counts, {{"consults", process.consults},
                        {"injected", process.injected},
                        {"injected.young", process.injected_young},
                        {"injected.full", process.injected - process.injected_young},
                        {"swept", process.guarded_frees + process.unguarded_frees},
                        {"swept.guarded", process.guarded_frees},
                        {"swept.unguarded", process.unguarded_frees},
                        {"processes", process.consults > 0 ? 1 : 0}});
  }
  if (counts["processes"] == 1) counts.erase("processes");
  counts["contexts"] =
      std::ranges::count_if(session.contexts, [](const SharedContext& context) { return context.id != 0; });
  return counts;
}

Tally idle_programs(const Run& run) {
  std::set<int> consulted;
  for (const Process& process : run.session().processes.items()) {
    if (process.consults > 0) consulted.insert(process.pid);
  }
  Tally idle;
  for (const auto& [pid, name] : run.programs()) {
    if (!consulted.contains(pid)) ++idle[name];
  }
  return idle;
}

std::string why_nothing_consulted(const Session& session, const Tally& idle) {
  for (const Process& process : session.processes.items()) {
    if (process.wired != 0)
      return "the runtime is wired in, but never called coalmine_consult while its collector was on";
    if (process.interpreter != 0)
      return "the runtime's adapter was loaded, but no code under test ran while its collector was on";
  }
  std::vector<std::string> titles;
  for (const RuntimeDescription& runtime : runtime_descriptions()) {
    titles.push_back(runtime.title + ", ");
    for (const auto& [program, runs] : idle) {
      if (!is_program_of(runtime, program)) continue;
      if (runtime.is_built) return runtime.if_silent;
      return fmt::format(
          "the adapter for {} is not built. In Coalmine's checkout, run: sudo apt-get install {} && ci/build",
          runtime.title, runtime.package);
    }
  }
  return fmt::format(
      "no process consulted: the command must run {}or a program that calls <coalmine/probe.h>; "
      "it must be linked dynamically, and be passed Coalmine's environment",
      fmt::join(titles, ""));
}

// Empty if it did.
std::string why_injection_failed(const Session& session, Counts& counts, const Tally& idle) {
  if (counts["consults"] == 0) return why_nothing_consulted(session, idle);
  const auto processes = session.processes.items();
  if (std::ranges::all_of(processes, [](const Process& process) { return process.requests == 0; })) {
    return "the runtime consulted, but the schedule chose none of its consults";
  }
  if (counts["injected"] == 0) {
    return "the runtime consulted but never collected: on COALMINE_COLLECT it must run its collector, "
           "between coalmine_collecting() and coalmine_collected()";
  }
  if (std::ranges::none_of(processes, &Process::met_selected))
    return fmt::format("no library named {} allocated, so --only left nothing to test",
                       session.plan.only_module.view());
  const auto is_stressed = [](const Process& process) {
    // A script that allocates nothing gives a collection no place to run.
    const bool is_idle_script = process.is_starting && !process.could_collect_since_ready;
    return process.ready ? process.injected_since_ready > 0 || is_idle_script
                         : !process.is_starting && process.injected > 0;
  };
  const auto has_start_up = [](const Process& process) { return process.ready || process.is_starting; };
  // One that ended early, in a runtime that marks its start-up, shows nothing.
  std::set<std::uint32_t> marking;
  for (const Process& process : processes) {
    if (process.ready) marking.insert(process.wired);
  }
  const auto counts_as_stressed = [&](const Process& process) {
    return is_stressed(process) &&
           (has_start_up(process) || process.wired == 0 || !marking.contains(process.wired));
  };
  if (std::ranges::any_of(processes, counts_as_stressed)) return {};
  return std::ranges::any_of(processes, &Process::is_starting)
             ? "only start-up was stressed: no script ran, or none while its collector was on"
             : "no collection was injected after coalmine_ready(), so only start-up was stressed";
}

// What the processes of one runtime did with the calls that it was given.
struct Wiring {
  std::uint64_t injected = 0, born = 0, freed = 0, unheard = 0;
  int consulting = 0, left_paused = 0;  // processes
  bool has_sweeper = false;

  void add(const Process& process) {
    injected += process.injected;
    born += process.births - process.resizes;
    freed += std::max(process.guarded_frees + process.unguarded_frees, process.resizes) - process.resizes;
    unheard += process.consults_in_open_collection;
    consulting += process.consults > 0 ? 1 : 0;
    left_paused += process.consults_in_open_pause > 0 ? 1 : 0;
    has_sweeper |= process.freed_in_collection || (process.wired == 0 && freed > 0);
  }

  // Null if there is none.
  const char* fault(bool has_spared_values) const {
    if (unheard > 0) return "it went on in a collection that never ended: no call of coalmine_collected";
    if (injected == 0 || has_spared_values) return nullptr;
    if (born == 0)
      return "nothing was followed: no call of coalmine_malloc, coalmine_realloc or coalmine_born";
    // A few frees between collections are of scratch space, and say nothing of the sweeper.
    if (has_sweeper || 2 * freed >= born) return nullptr;
    return "nothing was swept: no call of coalmine_free or coalmine_swept in a collection";
  }
};

// For each runtime by itself, so that one that is wired well does not cover for another.
void check_wiring(Report& report, const Session& session, bool has_spared_values) {
  std::map<std::uint32_t, Wiring> runtimes;
  for (const Process& process : session.processes.items()) runtimes[process.wired].add(process);
  for (const auto& [wired, wiring] : runtimes) {
    const std::string name = wired == 0 ? "the runtime" : file_name(session.modules[wired - 1].view());
    if (const char* fault = wiring.fault(has_spared_values))
      report.checks.push_back({name, Verdict::vacuous, fault, true});
    // One test among many may well turn the collector off for good.
    if (wiring.left_paused > 0) {
      report.checks.push_back({name, Verdict::vacuous,
                               "it went on in a pause that never ended: no call of coalmine_resume",
                               wiring.left_paused >= wiring.consulting});
    }
  }
}

void check_breakdowns(Report& report, const Session& session) {
  std::set<std::string_view> causes{""};
  for (const Process& process : session.processes.items()) {
    const auto& [part, cause] = process.breakdown;
    if (causes.insert(cause.view()).second)
      report.checks.push_back({std::string(part.view()), Verdict::vacuous, std::string(cause.view()), true});
  }
}

// A runner that was stressed must not cover for tests that were not.
void check_idle_runtimes(Report& report, const Tally& idle) {
  for (const RuntimeDescription& runtime : runtime_descriptions()) {
    for (const auto& [program, runs] : idle) {
      if (is_program_of(runtime, program) && !runtime.environment.empty())
        report.checks.push_back({file_name(program), Verdict::vacuous, runtime.if_silent, true});
    }
  }
}

}  // namespace

void add_evidence(Report& report, std::span<const Run> passes, bool found_bugs) {
  const Run& run = passes.back();
  found_bugs |= !std::ranges::all_of(report.findings, &Finding::known);
  const Session& session = run.session();
  Counts counts = counts_of(session);
  const Tally idle = idle_programs(run);
  if (!found_bugs) {
    const std::string reason = why_injection_failed(session, counts, idle);
    report.checks.push_back({"injection", reason.empty() ? Verdict::clean : Verdict::vacuous, reason, true});
    if (reason.empty()) check_wiring(report, session, passes.size() > 1);
  }
  check_breakdowns(report, session);
  add_counts(report.counts, counts);

  const bool has_modules = add_native_modules(report, passes, !found_bugs);
  if (!found_bugs && !has_modules && counts["consults"] > 0) check_idle_runtimes(report, idle);
  if (idle.empty()) return;
  Table& table = report.tables.emplace_back(Table{"Processes that never consulted", {"program", "runs"}});
  for (const auto& [name, runs] : idle) table.rows.push_back({name, std::to_string(runs)});
}

}  // namespace coalmine::stress
