// A plain copy of every object and array, kept from the stores that the seam is told of.
#pragma once

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/heap/value.h"
#include "probe/finding.h"

namespace coalmine {

class StoreModel {
 public:
  void stored(const Cell& owner, Value key, Value value);
  void resized(const Cell& array, std::size_t length);

  // A `torn-state` finding if the block is an object or an array that differs from its copy.
  std::optional<Finding> check(const Block& block);

 private:
  struct Property {
    Value value;
    std::uint64_t order;
  };

  std::pmr::monotonic_buffer_resource memory_{8192};
  // By the owner's serial, and by a digest of the key.
  std::pmr::unordered_map<std::uint32_t, std::pmr::unordered_map<std::uint64_t, Property>> objects_{&memory_};
  std::pmr::unordered_map<std::uint32_t, std::pmr::vector<Value>> arrays_{&memory_};
  std::uint64_t additions_ = 0;
};

}  // namespace coalmine
