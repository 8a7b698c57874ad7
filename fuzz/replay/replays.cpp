#include "fuzz/replay/replays.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <thread>

#include "system/quantities.h"
#include "system/terminal.h"

namespace coalmine {

void for_each_with_workers(Worker& worker, unsigned jobs, std::size_t count, const std::string& units,
                           const std::function<void(Worker&, std::size_t)>& work) {
  std::mutex mutex;
  std::size_t next = 0;
  std::exception_ptr failure;
  Progress progress;

  const auto take_index = [&] {
    const std::scoped_lock lock(mutex);
    if (failure || next == count) return count;
    if (next > 0 && !units.empty())
      progress.show(fmt::format("{} of {} {}", count_text(next), count_text(count), units));
    return next++;
  };
  const auto serve = [&](Worker* given) {
    try {
      std::optional<Worker> own;
      Worker& mine = given != nullptr ? *given : own.emplace(worker.target(), worker.launch());
      for (std::size_t index = take_index(); index < count; index = take_index()) work(mine, index);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 1; i < std::min<std::size_t>(jobs, count); ++i) threads.emplace_back(serve, nullptr);
    serve(&worker);
  }
  if (failure) std::rethrow_exception(failure);
}

std::vector<Replay> replay_files(Worker& worker, unsigned jobs,
                                 const std::vector<std::filesystem::path>& files, const WorkOrder& settings) {
  std::vector<Replay> replays(files.size());
  const bool alone = files.size() == 1;
  const auto replay_one = [&](Worker& own, std::size_t index) {
    WorkOrder order = settings;
    order.file = files[index];
    order.stacks = alone;
    if (order.trace && !alone) {
      fmt::print("{}:\n", printable(order.file));
      std::fflush(stdout);
    }
    replays[index] = own.replay(order);
  };
  for_each_with_workers(worker, settings.trace ? 1 : jobs, files.size(), settings.trace ? "" : "scenarios",
                        replay_one);
  if (alone) return replays;

  std::set<std::string> signatures;
  for (Replay& replay : replays) {
    if (!replay.finding || !signatures.insert(replay.finding->signature).second) continue;
    if (replay.finding->kind == FindingKind::hang) continue;  // it has all that a second wait would give
    WorkOrder order = replay.order;
    order.stacks = true;
    order.trace = false;
    Replay with_stacks = worker.replay(order);
    if (with_stacks.shows(replay.finding->signature)) replay.finding = std::move(with_stacks.finding);
  }
  return replays;
}

Counts take_site_counts(Counts& counts) {
  const auto is_a_sites = [](const auto& count) { return count.first.find('/') != std::string::npos; };
  Counts sites;
  std::ranges::copy_if(counts, std::inserter(sites, sites.end()), is_a_sites);
  std::erase_if(counts, is_a_sites);
  return sites;
}

Table as_table(const std::string& title, std::string_view text) {
  Table table{title};
  for (const std::string_view line : lines_of(text))
    (table.columns.empty() ? table.columns : table.rows.emplace_back()).emplace_back(line);
  return table;
}

void add_replay(Report& report, Replay replay) {
  add_counts(report.counts, replay.counts);
  report.checks.push_back(std::move(replay.check));
  if (replay.finding) report.add(std::move(*replay.finding));
  report.plots.insert(report.plots.end(), replay.plots.begin(), replay.plots.end());
}

}  // namespace coalmine
