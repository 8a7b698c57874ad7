// Work on other threads, for ThreadSanitizer and LeakSanitizer to watch.
#pragma once

#include <thread>

#include "properties/support/counted_half.h"
#include "properties/support/script.h"

namespace coalmine {

inline void on_four_threads(const std::function<void()>& work) {
  std::array<std::jthread, 4> workers;
  for (std::jthread& worker : workers) worker = std::jthread(work);
}

// Makes wrappers that are live, retained, queued and on cycles, and has another thread destroy their runtime.
inline std::vector<Fate> fates_after_teardown_on_a_worker() {
  std::vector<Fate> fates(400);
  auto script = std::make_unique<Script>("a = retain(wrap(10, fn(gc(), key()))); link(a, link(wrap(10), a))");
  script->run();
  Heap& heap = script->heap();
  NativeHalf* previous = nullptr;
  for (std::size_t i = 0; i < fates.size(); ++i) {
    NativeHalf* half = CountedHalf::wrap(heap, fates[i]).half(heap);
    if (i % 4 == 0) half->retain();
    if (i % 4 == 2) half->link(*previous), previous->link(*half);
    if (i == fates.size() / 2) heap.collect();
    previous = half;
  }
  std::thread([&] { script.reset(); }).join();
  return fates;
}

}  // namespace coalmine
