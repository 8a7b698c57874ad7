#include "canaries/store_model.h"

#include <algorithm>
#include <string>
#include <unordered_set>

#include "engine/values/array.h"
#include "engine/values/object.h"
#include "engine/values/string.h"

namespace coalmine {
namespace {

std::uint64_t digest_of(Value key) {
  const String* string = key.as<String>();
  return string != nullptr ? std::hash<std::string_view>()(string->text()) : key.bits();
}

bool capacity_matches(const void* block, std::size_t bytes) {
  return bytes == (block != nullptr ? Block::of(block).bytes : 0);
}

}  // namespace

std::size_t StoreModel::stored(const Cell& owner, Value key, Value value) {
  const std::uint32_t serial = Block::of(&owner).serial;
  if (owner.is<Array>()) {
    auto& elements = arrays_[serial];
    const auto index = static_cast<std::size_t>(key.as_integer());
    const std::size_t filled = index >= elements.size() ? resize(elements, index + 1) : 0;
    elements[index] = value;
    return filled;
  }
  if (value.is_hole()) {
    objects_[serial].erase(digest_of(key));
  } else {
    objects_[serial].try_emplace(digest_of(key), Property{{}, ++additions_}).first->second.value = value;
  }
  const String* string = key.as<String>();
  return string != nullptr ? string->size() : 0;
}

std::size_t StoreModel::resized(const Cell& array, std::size_t length) {
  return resize(arrays_[Block::of(&array).serial], length);
}

std::size_t StoreModel::resize(std::vector<Value>& elements, std::size_t length) {
  const std::size_t added = length - std::min(length, elements.size());
  new_elements_ += length > elements.capacity() ? length : 0;
  elements.resize(length, Value::hole());
  return added * sizeof(Value);
}

void StoreModel::forget_swept(const Guard& guard) {
  constexpr std::size_t worth_a_search = 4 << 20;
  if (new_elements_ < worth_a_search) return;
  new_elements_ = 0;
  std::unordered_set<std::uint32_t> live;
  for (const Block* block : guard.blocks()) {
    if (!block->swept && block->type == type_id<Array>) live.insert(block->serial);
  }
  std::erase_if(arrays_, [&](const auto& copy) { return !live.contains(copy.first); });
}

std::optional<Finding> StoreModel::check(const Block& block) {
  const auto torn = [](const std::string& store, const char* part) {
    return make_finding(
        FindingKind::torn_state, store + "-" + part,
        "the " + std::string(part) + " of a live " + store + " store does not match what was done to it");
  };
  if (block.type == type_id<Array>) {
    const auto& array = *reinterpret_cast<const Array*>(block.body());
    if (!capacity_matches(array.store_block(), array.store_bytes())) return torn("element", "capacity");
    if (!std::ranges::equal(array.elements(), arrays_[block.serial])) return torn("element", "content");
  } else if (block.type == type_id<Object>) {
    const PropertyStore& store = reinterpret_cast<const Object*>(block.body())->properties;
    if (!capacity_matches(store.block(), store.block_bytes())) return torn("property", "capacity");
    const auto& model = objects_[block.serial];
    std::size_t count = 0;
    std::uint64_t order = 0;
    for (const PropertyStore::Entry& entry : store.entries()) {
      if (entry.key.is_hole()) continue;
      const auto found = model.find(digest_of(entry.key));
      if (found == model.end() || found->second.value != entry.value) return torn("property", "content");
      if (std::exchange(order, found->second.order) >= found->second.order) return torn("property", "order");
      if (store.find(entry.key) != &entry) return torn("property", "index");
      ++count;
    }
    if (count != model.size() || count != store.size()) return torn("property", "size");
  }
  return std::nullopt;
}

}  // namespace coalmine
