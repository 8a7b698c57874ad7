// The adapter's state in one process. It is made when R loads the first package that has native code.
#pragma once

#include "stress/runtimes/hooked_calls.h"
#include "stress/runtimes/r/collector.h"
#include "stress/runtimes/r/routines.h"

namespace coalmine::stress::r {

struct Adapter {
  Adapter(const coalmine_agent& its_agent, coalmine_heap* its_heap, const Internals& found)
      : agent(its_agent), heap(its_heap), internals(found), collector(its_agent, its_heap, internals) {}

  coalmine_site site_of(const coalmine_caller& caller, std::uint64_t key = 0) const {
    return hooked_site(agent, heap, caller, key);
  }

  const coalmine_agent& agent;
  coalmine_heap* const heap;
  const Internals internals;
  Collector collector;
};

inline Adapter* adapter = nullptr;

// A package's other threads may read values, but not allocate.
[[gnu::tls_model("initial-exec")]] inline thread_local bool is_interpreters_thread = false;

// Those that come with R are trusted, as it is.
bool is_part_of_r(std::string_view library);

}  // namespace coalmine::stress::r
