// A native half that counts what happens to it.
#pragma once

#include <functional>

#include "engine/heap/nursery.h"
#include "engine/heap/wrapper.h"

namespace coalmine {

struct Fate {
  bool operator==(const Fate&) const = default;
  int finalized = 0;
  int disposed = 0;
};

class CountedHalf : public NativeHalf {
 public:
  using Finalizer = std::function<void(Wrapper&)>;

  // Nothing holds the wrapper. The fate must outlive it.
  static Wrapper& wrap(Heap& heap, Fate& fate, Finalizer finalizer = {}, std::size_t bytes = 0) {
    const NurseryScope nursery(heap);
    return Wrapper::make<CountedHalf>(heap, bytes, fate, std::move(finalizer));
  }

  CountedHalf(Heap& heap, Fate& fate, Finalizer finalizer)
      : NativeHalf(heap), fate_(fate), finalizer_(std::move(finalizer)) {}
  ~CountedHalf() override { ++fate_.disposed; }

  void finalize(Wrapper& wrapper) override {
    ++fate_.finalized;
    if (finalizer_) finalizer_(wrapper);
  }

 private:
  Fate& fate_;
  Finalizer finalizer_;
};

}  // namespace coalmine
