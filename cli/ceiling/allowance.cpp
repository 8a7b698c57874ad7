#include "cli/ceiling/allowance.h"

#include <algorithm>

namespace coalmine {
namespace {

constexpr std::uint64_t mib = 1 << 20;

// Leaves room for an idle size that is not known yet.
constexpr std::uint64_t runaway_margin = 256 * mib;

// The peaks of identical runs differ by less than this, or than a twentieth.
constexpr std::uint64_t least_real_growth = mib / 2;

// A program that ignores its ceiling is never small, so its smallest peak says nothing about its idle size.
constexpr std::uint64_t most_idle_assumed = 32 * mib;

// More than any machine has, and small enough to add and double.
constexpr double largest_allowance = 0x1p60;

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
  return lowest.outcome != TrialEnd::stopped &&
         highest.peak_resident >
             lowest.peak_resident + std::max(least_real_growth, lowest.peak_resident / 20);
}

std::uint64_t estimate_idle(const Trials& trials) {
  const auto smaller = [](const auto& a, const auto& b) {
    return a.second.peak_resident < b.second.peak_resident;
  };
  const Trial& smallest = std::min_element(trials.begin(), trials.end(), smaller)->second;
  const bool held_down = smallest.outcome != TrialEnd::stopped && ceilings_had_effect(trials);
  return held_down ? smallest.peak_resident : std::min(smallest.peak_resident, most_idle_assumed);
}

}  // namespace coalmine
