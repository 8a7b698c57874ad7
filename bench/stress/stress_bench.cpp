// What `coalmine stress` costs, in CPU time, against the normal run of the same program. The figures for each
// workload go to standard error.
//
//   stress_bench [WORKLOAD...]      "suite" is the one for --keep-going
#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "bench/children_seconds.h"
#include "bench/row.h"
#include "bench/stress/idle_api.h"
#include "bench/stress/suite_bench.h"
#include "stress/driver/runs/command_runner.h"
#include "system/installation.h"
#include "system/text.h"

namespace coalmine::stress {
namespace {

using Words = std::vector<std::string>;

constexpr int repeats = 3;
constexpr double sample_seconds = 2;
constexpr double mebibyte = 1 << 20;

struct Workload {
  std::string name;
  Words command;
};

struct Cost {
  double seconds = INFINITY;
  double peak = 0;  // MiB
};

struct WorkloadSet {
  std::string title;
  std::vector<Workload> workloads;
  double mean_target;
  double worst_target;
};

constexpr std::string_view folder = COALMINE_WORKLOADS "/";

std::string file(std::string_view name) { return fmt::format("{}{}", folder, name); }

std::vector<Workload> scripts_in(std::string_view subfolder) {
  std::vector<Workload> all;
  for (const auto& entry : std::filesystem::directory_iterator(file(subfolder))) {
    const std::filesystem::path& script = entry.path();
    if (script.extension() == ".lua" && script.stem() != "busted_spec")
      all.push_back({script.stem(), {"lua5.4", script}});
  }
  std::ranges::sort(all, {}, &Workload::name);
  return all;
}

// Those that every Lua can run.
std::vector<Workload> scripts_under(const std::string& lua) {
  std::vector<Workload> all;
  for (const std::string name : {"small_messages", "cjson", "dkjson", "expat", "lpeg", "trees"})
    all.push_back({fmt::format("{}:{}", lua, name), {lua, file(name + ".lua")}});
  return all;
}

std::vector<WorkloadSet> workload_sets() {
  std::vector<Workload> tuned = scripts_in("");
  tuned.push_back({"busted", {"lua5.4", "/usr/bin/busted", "--output=TAP", file("busted_spec.lua")}});
  tuned.push_back({"short_processes", {file("short_processes.sh")}});
  const std::string pebble = installed_part("examples/pebble-paged");
  const auto through_c_api = [](const std::string& subject, const Workload& workload) {
    return WorkloadSet{"through the C API, on " + subject, {workload}, 3, 3};
  };
  return {{"on {} Lua programs that it was tuned on", tuned, 2.5, 4},
          {"on {} Lua programs that were written afterwards", scripts_in("held_out"), 2.5, 4},
          {"on {} of the first under Lua 5.1", scripts_under("lua5.1"), 2.5, 4},
          {"on the same {} under LuaJIT", scripts_under("luajit"), 2.5, 4},
          through_c_api("a list of 100 MiB in Pebble", {"long_list", {file("long_list.sh"), pebble}}),
          through_c_api("a tree of 100 MiB, in recursive code that only allocates",
                        {"large_tree", {installed_part("bench/large_tree")}}),
          through_c_api("800 short processes", {"short_pebbles", {file("short_pebbles.sh"), pebble}})};
}

std::string measure(const Words& command, Cost& best) {
  const double before = children_seconds();
  const Exit exit = run_child({.command = command});
  if (!exit.succeeded()) throw std::runtime_error(shell_command(command) + " failed:\n" + exit.errors);
  best = {std::min(best.seconds, children_seconds() - before),
          std::max(best.peak, static_cast<double>(exit.peak_resident) / mebibyte)};
  return exit.output;
}

// In MiB, or 0 if the workload is not one script.
double live_heap(const Workload& workload) {
  if (workload.command[0] != "lua5.4") return 0;
  const Exit exit = run_child(
      {.command =
           {"lua5.4", "-e",
            "kept = dofile(os.getenv 'SCRIPT') collectgarbage() io.stderr:write(collectgarbage 'count')"},
       .environment = {{"SCRIPT", workload.command[1]}}});
  return std::stod(exit.errors) / 1024;
}

// The sample is of the start, when the heap is smallest, so the true cost is higher.
double extrapolated_every(const Workload& workload) {
  const StressOptions options{.command = workload.command};
  CommandRunner runner(options);
  const auto consults = [](const Run& run) {
    double total = 0;
    for (const Process& process : run.session().processes.items())
      total += static_cast<double>(process.consults);
    return total;
  };
  const double all = consults(runner.baseline());
  const double before = children_seconds();
  const Run sample = runner.run(plan_for("every", Guarding::sampled), Output::dropped, sample_seconds);
  return (children_seconds() - before) * all / consults(sample);
}

double geometric_mean(const std::vector<double>& values) {
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

// Adds to `savings` how much cheaper each is than a collection at every consult.
void compare(const WorkloadSet& set, const Words& chosen, std::vector<double>& savings) {
  std::vector<double> slowdowns;
  for (const Workload& workload : set.workloads) {
    if (!chosen.empty() && std::ranges::count(chosen, workload.name) == 0) continue;
    Words stressed{installed_part("bin/coalmine"), "stress", "--"};
    stressed.insert(stressed.end(), workload.command.begin(), workload.command.end());
    Cost normal;
    Cost stress;
    for (int i = 0; i < repeats; ++i) {
      if (measure(workload.command, normal) != measure(stressed, stress))
        throw std::runtime_error("the output changed");
    }
    const double live = live_heap(workload);
    slowdowns.push_back(stress.seconds / normal.seconds);
    if (live >= 1) savings.push_back(extrapolated_every(workload) / stress.seconds);
    fmt::print(stderr, "{:22} {:>8} {:9.2f} {:9.2f} {:6.2f}x {:>16} {:10.0f} ({:4.0f})\n", workload.name,
               live > 0 ? fmt::format("{:.2f}", live) : "-", normal.seconds, stress.seconds, slowdowns.back(),
               live >= 1 ? fmt::format("{:.0f}x", savings.back()) : "-", stress.peak, 3 * normal.peak + 128);
  }
  if (slowdowns.empty()) return;
  const double mean = geometric_mean(slowdowns);
  const double worst = std::ranges::max(slowdowns);
  const bool is_one = set.workloads.size() == 1;
  print_row("`coalmine stress` " + fmt::format(fmt::runtime(set.title), slowdowns.size()), "the normal run",
            is_one ? fmt::format("{:.2f}x the time", mean)
                   : fmt::format("{:.2f}x the time (geometric mean), {:.2f}x at worst", mean, worst),
            is_one ? fmt::format("at most {}x", set.mean_target)
                   : fmt::format("at most {}x, none over {}x", set.mean_target, set.worst_target),
            mean <= set.mean_target && worst <= set.worst_target);
}

void compare_workloads(const Words& chosen) {
  fmt::print(stderr, "{:22} {:>8} {:>9} {:>9} {:>7} {:>16} {:>17}\n", "workload", "live MiB", "normal s",
             "stress s", "ratio", "every / stress", "peak MiB (limit)");
  std::vector<double> savings;
  for (const WorkloadSet& set : workload_sets()) compare(set, chosen, savings);
  if (savings.empty()) return;
  const double saving = geometric_mean(savings);
  print_row("`coalmine stress`, live heaps from 1 MiB", "`--schedule every`",
            fmt::format("{:.0f}x cheaper", saving), "100x", saving >= 100);
}

}  // namespace
}  // namespace coalmine::stress

int main(int argc, char** argv) try {
  const std::vector<std::string> chosen(argv + 1, argv + argc);
  coalmine::stress::compare_workloads(chosen);
  if (chosen.empty() || std::ranges::count(chosen, "suite") != 0) coalmine::stress::measure_suite();
  const double idle = idle_api_ratio();
  coalmine::print_row("The C API outside `coalmine stress`", "`malloc` and `free`",
                      fmt::format("{:.2f}x the time", idle), "at most 1.1x", idle <= 1.1);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "stress_bench: %s\n", error.what());
  return 1;
} catch (const coalmine::Interrupted&) {
  return 1;
}
