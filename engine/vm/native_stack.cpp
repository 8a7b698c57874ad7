#include "engine/vm/native_stack.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>

#include "engine/heap/heap.h"

namespace coalmine {
namespace {

const ConsultSite growth_site{"native-stack"};

// For a native function, a collection and the unwinder, below the last level.
constexpr std::size_t margin_bytes = 40 << 10;
// Less than any main thread has, so that the place where it was entered does not change where a run stops.
constexpr std::size_t max_bytes = 7 << 20;
constexpr std::size_t max_depth = 16000;
constexpr std::size_t step_bytes = 16 << 10;

struct StackBounds {
  std::uintptr_t low = 0;  // both are 0 if the thread cannot tell
  std::uintptr_t high = 0;
};

const StackBounds& bounds_of_this_thread() {
  thread_local const StackBounds bounds = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return StackBounds{};
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    const auto low = reinterpret_cast<std::uintptr_t>(lowest);
    return StackBounds{low, low + size};
  }();
  return bounds;
}

// Gives back the pages between `deepest` and the caller's frame, unless this is some other stack than the
// thread's.
void discard_stack_down_to(std::uintptr_t deepest) {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const StackBounds& bounds = bounds_of_this_thread();
  if (here < bounds.low || here >= bounds.high) return;
  const std::uintptr_t first_page = std::max(deepest, bounds.low) / system_page_bytes + 1;
  const std::uintptr_t end_page = here / system_page_bytes - 1;  // the call itself needs some stack
  if (first_page >= end_page) return;
  madvise(reinterpret_cast<void*>(first_page * system_page_bytes),
          (end_page - first_page) * system_page_bytes, MADV_DONTNEED);
}

}  // namespace

NativeStack::NativeStack(Heap& heap)
    : halfway_depth_(std::min((free_bytes + heap.budget().ceiling()) / level_bytes, max_depth) / 2),
      charge_(heap) {}

void NativeStack::measure(std::uintptr_t here) {
  base_ = here;
  lowest_ = std::max(bounds_of_this_thread().low + margin_bytes, here - max_bytes);
  update_limits();
}

void NativeStack::update_limits() {
  const std::size_t paid = free_bytes + charge_.bytes();
  paid_depth_ = std::min(paid / level_bytes, max_depth);
  paid_lowest_ = checked_build ? lowest_ : std::max(lowest_, base_ - paid);
}

std::size_t NativeStack::charge_for(std::size_t depth, std::uintptr_t here) const {
  const std::size_t real = checked_build || depth == 0 || here > base_ ? 0 : base_ - here;
  const std::size_t bytes = std::max({depth * level_bytes, real, free_bytes}) - free_bytes;
  return (bytes + step_bytes - 1) / step_bytes * step_bytes;
}

void NativeStack::grow(std::size_t depth, std::uintptr_t here) {
  if (depth > max_depth || here < lowest_)
    throw RangeError("calls are nested too deeply for the native stack");
  // The collection that a charge runs may release some of the charge.
  for (const std::size_t due = charge_for(depth, here); charge_.bytes() < due;)
    charge_.add(growth_site, due - charge_.bytes());
  update_limits();
}

void NativeStack::release_unused() {
  const std::size_t due = charge_for(depth_, reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
  if (2 * due > charge_.bytes()) return;
  discard_stack_down_to(base_ - free_bytes - charge_.bytes() - margin_bytes);
  charge_.release(charge_.bytes() - due);
  update_limits();
}

bool NativeStack::has_room_to_spare() const {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return depth_ < halfway_depth_ && here > lowest_ / 2 + base_ / 2;
}

}  // namespace coalmine
