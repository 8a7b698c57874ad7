#include "canaries/store_model.h"

#include <algorithm>
#include <string>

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

void StoreModel::stored(const Cell& owner, Value key, Value value) {
  const std::uint32_t serial = Block::of(&owner).serial;
  if (owner.is<Array>()) {
    auto& elements = arrays_[serial];
    const auto index = static_cast<std::size_t>(key.as_integer());
    if (index >= elements.size()) elements.resize(index + 1, Value::hole());
    elements[index] = value;
  } else if (value.is_hole()) {
    objects_[serial].erase(digest_of(key));
  } else {
    objects_[serial].try_emplace(digest_of(key), Property{{}, ++additions_}).first->second.value = value;
  }
}

void StoreModel::resized(const Cell& array, std::size_t length) {
  arrays_[Block::of(&array).serial].resize(length, Value::hole());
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
