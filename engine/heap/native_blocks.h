// Blocks of the heap that native code allocates and frees by hand. They lie in the heap's pages, and not in
// malloc's, so the ceiling sees them at their real size, along with any gaps that they leave.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/heap/errors.h"
#include "engine/heap/linked_list.h"
#include "engine/heap/tracer.h"

namespace coalmine {

class Heap;

class NativeBlocks {
 public:
  static constexpr std::size_t alignment = 8;

  explicit NativeBlocks(Heap& heap) : heap_(heap) {}

  // It may collect, and throws the refusal of that path. The bytes are not initialised.
  void* allocate(Path path, const ConsultSite& site, std::size_t bytes);
  void release(void* memory);
  // What a block of this size counts toward the ceiling.
  static constexpr std::size_t counted_bytes(std::size_t bytes) { return real_size(sizeof(Header) + bytes); }

  // For the collector.
  void trace(Tracer& tracer) const;
  // After the sweep. Returns whether there were any.
  bool release_postponed();

  std::size_t count() const { return blocks_.size(); }
  // The contents of each, in the checked build.
  std::vector<std::span<const std::uintptr_t>> contents() const;

 private:
  struct Header {
    ListLinks<Header> links;
  };
  using List = LinkedList<Header, &Header::links>;

  Heap& heap_;
  List blocks_;     // oldest first
  List postponed_;  // released in the middle of a collection
};

}  // namespace coalmine
