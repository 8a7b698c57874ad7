#include "cli/ceiling/allowance.h"

#include <algorithm>

namespace coalmine {
namespace {

constexpr std::uint64_t mib = 1 << 20;

// Leaves room for an idle size that is not known yet.
constexpr std::uint64_t runaway_margin = 256 * mib;

// The peaks of identical runs differ by less than this, or than a twentieth.
constexpr std::uint64_t least_real_growth = mib / 2;

// An idle runtime is taken to have as much data as code, up to this.
constexpr std::uint64_t most_idle_data = 16 * mib;

// For a program that may have a limit which the sweep never reached.
constexpr std::uint64_t most_idle_assumed = 32 * mib;

// More than any machine has, and small enough to add and double.
constexpr double largest_allowance = 0x1p60;

bool grew(const Trial& from, const Trial& to) {
  return to.peak_resident > from.peak_resident + std::max(least_real_growth, from.peak_resident / 20);
}

}  // namespace

std::uint64_t Allowance::at(std::uint64_t ceiling) const {
  const auto bytes = static_cast<double>(ceiling);
  const double above_idle = std::max(tolerance * bytes, bytes + static_cast<double>(noise));
  return idle + static_cast<std::uint64_t>(std::min(above_idle, largest_allowance));
}

std::uint64_t Allowance::runaway_size(std::uint64_t ceiling) const {
  return idle + 2 * (at(ceiling) - idle) + runaway_margin;
}

bool ceilings_had_effect(const Trials& trials) {
  const Trial& lowest = trials.begin()->second;
  const Trial& highest = trials.rbegin()->second;
  const auto like_lowest = [&](const auto& entry) { return entry.second.ended_like(lowest); };
  if (!std::all_of(trials.begin(), trials.end(), like_lowest)) return true;
  // The size of a stopped run is Coalmine's doing.
  return lowest.outcome != TrialEnd::stopped && grew(lowest, highest);
}

std::uint64_t estimate_idle(const Trials& trials, const std::function<Trial()>& run_starved) {
  const Trial* smallest = &trials.begin()->second;
  std::uint64_t code = 0;
  for (const auto& [ceiling, trial] : trials) {
    if (trial.peak_resident < smallest->peak_resident) smallest = &trial;
    code = std::max(code, trial.code);
  }
  const std::uint64_t peak = smallest->peak_resident;
  if (smallest->outcome != TrialEnd::stopped && ceilings_had_effect(trials)) return peak;

  // It may ignore its ceiling, and then its smallest peak says nothing about its idle size. Its code does.
  const std::uint64_t by_code = std::max(bare_process, code + std::min(code, most_idle_data));
  const std::uint64_t generous = std::max(by_code, most_idle_assumed);
  if (smallest->outcome != TrialEnd::completed || peak <= by_code + trials.begin()->first)
    return std::min(peak, generous);
  const Trial starved = run_starved();
  const bool has_no_limit = starved.outcome == TrialEnd::completed && !grew(starved, *smallest);
  return std::min(peak, has_no_limit ? by_code : generous);
}

}  // namespace coalmine
