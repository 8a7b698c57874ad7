// The halves that the host retains, oldest first, with one entry for each retain. Every operation takes
// logarithmic time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>

#include "engine/heap/charged_allocator.h"
#include "engine/heap/wrapper.h"
#include "engine/vm/runtime.h"

namespace coalmine {

class RetainedHalves {
 public:
  explicit RetainedHalves(Runtime& runtime);

  // It may collect, and throws RangeError.
  void retain(NativeHalf& half);
  // Undoes the oldest retain of the half, if there is one.
  void release(NativeHalf& half);
  // Null past the end.
  NativeHalf* at(std::size_t index) const;

 private:
  // A release leaves its entry behind, empty. The counts are a Fenwick tree, which finds the nth that is not.
  struct Entry {
    NativeHalf* half;
    std::uint64_t ticket;  // rises with each retain
    std::size_t count;     // of the halves in the `span_of` entries that end here
  };
  using Retain = std::pair<NativeHalf*, std::uint64_t>;

  void compact();

  ChargedVector<Entry> entries_;
  std::set<Retain, std::less<>, ChargedAllocator<Retain>> retains_;
  std::uint64_t tickets_ = 0;
};

}  // namespace coalmine
