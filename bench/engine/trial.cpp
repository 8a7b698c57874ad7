#include "bench/engine/trial.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "engine/builtins/builtins.h"
#include "engine/vm/call.h"

namespace coalmine::bench {
namespace {

std::clock_t started = 0;

// The kernel's own count. The one in rusage can lag it by hundreds of pages.
std::size_t status_bytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  std::size_t kib = 0;
  status >> kib;
  return kib << 10;
}

}  // namespace

void restart_clock() { started = std::clock(); }

void require(bool done, std::string_view what) {
  if (done) return;
  fmt::print(stderr, "benchmark failed: {}\n", what);
  _exit(4);
}

Cost cost_of(const std::function<void()>& workload) {
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0, "pipe");
  std::fflush(stdout);
  Cost cost;
  if (fork() == 0) {
    // The code that a run touches, the unwinder's too, is part of being idle.
    run_scenario("coalmine 1\nceiling 4KiB\na = object()\nrepeat(1000, set(a, key(), array()))");
    const std::size_t idle = status_bytes("VmRSS:");
    restart_clock();
    workload();
    cost = {static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC, status_bytes("VmHWM:") - idle};
    _exit(write(ends[1], &cost, sizeof cost) == sizeof cost ? 0 : 1);
  }
  close(ends[1]);
  require(read(ends[0], &cost, sizeof cost) == sizeof cost, "a workload died");
  close(ends[0]);
  wait(nullptr);
  return cost;
}

std::pair<Cost, Cost> side_by_side(const std::function<void()>& one, const std::function<void()>& other) {
  std::pair best{cost_of(one), cost_of(other)};
  const auto quicker = [](Cost a, Cost b) { return a.seconds <= b.seconds ? a : b; };
  for (int round = 1; round < 5; ++round)
    best = {quicker(best.first, cost_of(one)), quicker(best.second, cost_of(other))};
  return best;
}

Outcome run_scenario(const std::string& text, ExecutorKind executor) {
  FunctionTable functions;
  add_builtins(functions);
  functions.add("clock() -> nil", "", [](Call&) { return restart_clock(), Value(); });
  const Scenario scenario = read_scenario(text);
  const Program program(scenario.body, functions);
  return Runtime(program, options_for(scenario.header)).run(executor);
}

}  // namespace coalmine::bench
