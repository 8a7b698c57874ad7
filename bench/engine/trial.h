// Each measurement runs in a process of its own, so that no workload inherits another's memory.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "bench/row.h"
#include "engine/vm/runtime.h"

namespace coalmine::bench {

struct Cost {
  double seconds = 0;          // of processor time, user and system
  std::size_t peak_bytes = 0;  // resident, above an idle process
};

// A workload may call this, to leave its set-up out of the time.
void restart_clock();

Cost cost_of(const std::function<void()>& workload);
// The two take turns, and the quickest of five runs counts for each.
std::pair<Cost, Cost> side_by_side(const std::function<void()>& one, const std::function<void()>& other);

// Runs a scenario on the plain engine. `clock()` in it restarts the clock.
Outcome run_scenario(const std::string& text, ExecutorKind executor = ExecutorKind::bytecode);

// Ends the benchmark if a workload has not done its work.
void require(bool done, std::string_view what);

void compare_with_boehm();
void compare_with_lua();
void measure_resident_sizes();
void measure_executors();

}  // namespace coalmine::bench
