// The adapter's hold on this process, which has one Ruby and one heap.
#pragma once

#include <coalmine/adapter.h>

#include <array>
#include <atomic>

#include "stress/runtimes/hooked_calls.h"
#include "stress/runtimes/ruby/api.h"

namespace coalmine::stress::ruby {

inline const coalmine_agent* agent = nullptr;
inline coalmine_heap* heap = nullptr;

// Once the adapter has passed its checks, and while there is only one Ractor. Meanwhile Ruby's global lock
// guards all of the adapter's state.
inline std::atomic<bool> is_on = false;

inline std::atomic<bool> has_ractors = false;  // as `turn_on` last saw

inline bool can_act() { return is_on && ruby_thread_has_gvl_p() != 0; }

// If it can be. The first time, this checks Ruby. It runs Ruby code.
void turn_on();

inline coalmine_site site_of(const coalmine_caller& caller, std::uint64_t key = 0) {
  return hooked_site(*agent, heap, caller, key);
}

// Ruby takes any word on the stack for a root, so the adapter must leave none behind.
[[gnu::noinline]] inline void wipe_dead_stack() {
  // Not memset: a watch that steps would stop at each byte.
  using Chunk [[gnu::vector_size(16)]] = long;
  std::array<volatile Chunk, 128> below;
#pragma GCC unroll 128
  for (volatile Chunk& chunk : below) chunk = Chunk{};
}

}  // namespace coalmine::stress::ruby
