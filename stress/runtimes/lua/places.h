// A place is a context together with the innermost calls of the script. All of a script's code shares a few
// contexts, which a long run wears out, but code that first runs late is still a new place.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "stress/runtimes/lua/calls.h"

namespace coalmine::stress {

class Places {
 public:
  // Counts a visit, from 1. Gives 0 once the place is no longer new.
  int visit(std::uint64_t context, const CallReader& calls, lua_State* thread) {
    // A sum ignores the order of the calls, or recursion would make new places without end.
    std::uint64_t place = context;
    calls.for_each(thread, depth, [&](const LuaCall& call) {
      place += call.position * (call.position ^ 0x9e3779b97f4a7c15);
    });
    std::uint64_t& worn = recently_worn_[(place >> 32) % recently_worn_.size()];
    return worn == place ? 0 : count(place, worn);
  }

 private:
  [[gnu::noinline]] int count(std::uint64_t place, std::uint64_t& worn) {
    if (visits_.size() == most_known) visits_.clear();
    if (int& visits = visits_[place]; visits < new_visits) return ++visits;
    worn = place;
    return 0;
  }

  static constexpr int depth = 6;
  static constexpr int new_visits = 4;
  static constexpr std::size_t most_known = 1 << 18;

  std::unordered_map<std::uint64_t, int> visits_;
  std::array<std::uint64_t, 1024> recently_worn_{};
};

}  // namespace coalmine::stress
