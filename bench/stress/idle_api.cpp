#include "bench/stress/idle_api.h"

#include <coalmine/probe.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

namespace {

// Small blocks that come straight from libc's thread cache, where any overhead shows most.
template <typename Replace>
[[gnu::noinline]] double time_of(Replace replace) {
  std::array<void*, 64> blocks{};
  const std::clock_t start = std::clock();
  for (std::size_t i = 0; i < 2'000'000; ++i) replace(blocks[i % blocks.size()], 16 + i % 13 * 8);
  const std::clock_t end = std::clock();
  for (void* block : blocks) free(block);
  return static_cast<double>(end - start);
}

}  // namespace

double idle_api_ratio() {
  double libc = INFINITY;
  double probe = INFINITY;
  for (int round = 0; round < 15; ++round) {
    libc = std::min(libc, time_of([](void*& block, std::size_t size) {
                      free(block);
                      block = malloc(size);
                    }));
    probe = std::min(probe, time_of([](void*& block, std::size_t size) {
                       coalmine_free(block);
                       if (coalmine_consult(size, 0) != COALMINE_PROCEED) abort();
                       block = coalmine_malloc(size);
                     }));
  }
  return probe / libc;
}
