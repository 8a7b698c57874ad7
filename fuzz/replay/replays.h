// Many replays at once, and their place in a report.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "fuzz/replay/worker.h"

namespace coalmine {

// Calls `work` once for each index below `count`, on up to `jobs` threads, and shows progress in `units`.
// One thread uses `worker`, and each other has its own. The first exception ends the work, and is rethrown.
void for_each_with_workers(Worker& worker, unsigned jobs, std::size_t count, const std::string& units,
                           const std::function<void(Worker&, std::size_t)>& work);

// Replays each file under the order's settings. The results are in the files' order, whatever `jobs` is.
// Only the first finding of each signature has native stacks, because they are slow to make.
std::vector<Replay> replay_files(Worker& worker, unsigned jobs,
                                 const std::vector<std::filesystem::path>& files, const WorkOrder& settings);

// Takes the counts of single sites, which WorkOrder::sites asks for, out of the others.
Counts take_site_counts(Counts& counts);

void add_replay(Report& report, Replay replay);

// A file's text, a line to a row.
Table as_table(const std::string& title, std::string_view text);

}  // namespace coalmine
