#include "engine/vm/native_stack.h"

#include <pthread.h>

#include <algorithm>

#include "engine/heap/errors.h"

namespace coalmine {
namespace {

// For a native function, a collection and the unwinder, below the last level.
constexpr std::size_t margin_bytes = 40 << 10;
// Less than any main thread has, so that the place where it was entered does not change where a run stops.
constexpr std::size_t max_bytes = 7 << 20;

std::uintptr_t end_of_stack() {
  thread_local const std::uintptr_t end = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return std::uintptr_t{0};
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<std::uintptr_t>(lowest);
  }();
  return end;
}

}  // namespace

NativeStack::NativeStack(std::size_t ceiling)
    : max_depth_(std::clamp<std::size_t>(ceiling / 1024, 1000, 16000)) {}

void NativeStack::measure(std::uintptr_t here) {
  lowest_ = std::max(end_of_stack() + margin_bytes, here - max_bytes);
  halfway_ = lowest_ / 2 + here / 2;
}

bool NativeStack::has_room_to_spare() const {
  return depth_ < max_depth_ / 2 && reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) > halfway_;
}

void NativeStack::overflow() { throw RangeError("calls are nested too deeply for the native stack"); }

}  // namespace coalmine
