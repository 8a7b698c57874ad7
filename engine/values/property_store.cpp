#include "engine/values/property_store.h"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/heap/roots.h"
#include "engine/values/string.h"

namespace coalmine {
namespace {

const ConsultSite growth_site{"property-growth"};
const RootSites<3> growth_roots{"property-growth", {"owner", "key", "value"}};
const ConsultSite compaction_site{"property-compaction"};
const RootSites<3> compaction_roots{"property-compaction", {"owner", "key", "value"}};

constexpr std::size_t max_unindexed = 8;

// Capacities go 2, 4, 8, 12, 16, 24, 32 and so on. Steps of at most a half keep a property within 56 bytes.
std::size_t capacity_above(std::size_t count) {
  if (count < max_unindexed) return count < 2 ? 2 : count < 4 ? 4 : 8;
  for (std::size_t step = std::bit_floor(count) / 2, capacity = 3 * step;; capacity += step) {
    // Blocks of a few system pages leave room for their header, or it would cost them one more.
    const std::size_t usable = capacity - (capacity > 256 && capacity < 4096 ? Page::header_bytes / 16 : 0);
    if (usable > count) return usable;
    if (std::has_single_bit(capacity)) step *= 2;
  }
}

std::size_t index_slots(std::size_t capacity) {
  return capacity > max_unindexed ? std::bit_ceil(capacity + capacity / 4) : 0;
}

std::uint32_t identity_hash(Value key) {
  // Under the harness, not even the length of a probe may depend on an address.
  const std::uint64_t identity =
      checked_build && key.is_cell() ? Block::of(key.address()).serial : key.bits();
  // An index takes the middle bits of the product, which the high bits of a key would never reach.
  return (identity ^ identity >> 32) * 0x9e3779b97f4a7c15 >> 32;
}

std::uint32_t hash_of(Value key) {
  const String* text = key.as<String>();
  return text != nullptr ? text->hash() : identity_hash(key);
}

}  // namespace

std::size_t PropertyStore::block_bytes_for(std::size_t capacity) {
  return capacity * sizeof(Entry) + index_slots(capacity) * sizeof(std::uint32_t);
}

// A slot of the index is 0, or an entry's position plus one under the bits of its hash that the mask leaves
// free. Those spare most probes a look at the entry.
const PropertyStore::Entry* PropertyStore::find(Value key) const {
  const String* const text = key.as<String>();
  const std::uint32_t hash = text != nullptr ? text->hash() : identity_hash(key);
  const auto matches = [&](const Entry& entry) {
    if (entry.key == key) return true;
    const String* other = text != nullptr ? entry.key.as<String>() : nullptr;
    return other != nullptr && other->hash() == hash && other->text() == text->text();
  };
  if (index_mask_ == 0) {
    for (const Entry& entry : entries()) {
      if (matches(entry)) return &entry;
    }
    return nullptr;
  }
  for (std::uint32_t probe = hash;; ++probe) {
    const std::uint32_t slot = index()[probe & index_mask_];
    if (slot == 0) return nullptr;
    const Entry& entry = entries_[(slot & index_mask_) - 1];
    if ((slot ^ hash) <= index_mask_ && matches(entry)) return &entry;
  }
}

// A key takes over the slot of its own tombstone, or each deletion of it would lengthen its probe.
void PropertyStore::enter_in_index(std::uint32_t hash, std::uint32_t position) {
  std::uint32_t probe = hash;
  for (std::uint32_t slot; (slot = index()[probe & index_mask_]) != 0; ++probe) {
    if ((slot ^ hash) <= index_mask_ && entries_[(slot & index_mask_) - 1].key.is_hole()) break;
  }
  index()[probe & index_mask_] = (hash & ~index_mask_) | (position + 1);
}

// The one way from a property store to the gate.
void PropertyStore::make_room(Heap& heap, Cell& owner, Entry pending) {
  const bool compacting = size_ < end_;
  const std::size_t capacity = capacity_above(compacting ? size_ + size_ / 4 : size_);
  if (planted(Fault::capacity_recorded_early)) capacity_ = capacity;

  // Until it is written, nothing but this frame holds the pending property.
  const RootFrame roots(heap, compacting ? compaction_roots : growth_roots, owner, pending.key,
                        pending.value);
  void* block =
      heap.allocate_store(compacting ? compaction_site : growth_site, owner, block_bytes_for(capacity));
  pending.key.expect_live(Use::pending_key);
  pending.value.expect_live(Use::pending_value);

  const PropertyStore old = *this;
  entries_ = static_cast<Entry*>(block);
  capacity_ = capacity;
  end_ = size_;
  index_mask_ = std::max<std::size_t>(index_slots(capacity), 1) - 1;
  std::copy_if(old.entries_, old.entries_ + old.end_, entries_,
               [](const Entry& e) { return !e.key.is_hole(); });
  if (!compacting && index_mask_ == old.index_mask_ && !planted(Fault::capacity_recorded_early)) {
    std::copy_n(old.index(), index_slots(capacity), index());
  } else if (index_mask_ != 0) {
    std::fill_n(index(), index_slots(capacity), 0);
    for (std::uint32_t position = 0; position < end_; ++position) {
      enter_in_index(hash_of(entries_[position].key), position);
    }
  }
  heap.release_store(old.entries_);
}

void PropertyStore::add(Heap& heap, Cell& owner, Value key, Value value) {
  key.expect_live(Use::stored);
  value.expect_live(Use::stored);
  if (end_ == capacity_) make_room(heap, owner, {key, value});
  const NoCollectionScope no_collection(heap);
  if (index_mask_ != 0) enter_in_index(hash_of(key), end_);
  entries_[end_++] = {key, value};
  ++size_;
  heap.stored(owner, key, value, true);
}

void PropertyStore::overwrite(Heap& heap, Cell& owner, const Entry& entry, Value value) {
  value.expect_live(Use::stored);
  entries_[&entry - entries_].value = value;
  heap.stored(owner, entry.key, value);
}

void PropertyStore::put(Heap& heap, Cell& owner, Value key, Value value) {
  const Entry* entry = find(key);
  entry != nullptr ? overwrite(heap, owner, *entry, value) : add(heap, owner, key, value);
}

Value PropertyStore::remove(Heap& heap, Cell& owner, Value key) {
  const Entry* entry = find(key);
  if (entry == nullptr) return Value::hole();
  const std::size_t position = entry - entries_;
  const Entry removed = std::exchange(entries_[position], {Value::hole(), {}});
  --size_;
  if (planted(Fault::tombstones_fill_index) && position + 1 == end_) {
    --end_;
  } else {
    const std::size_t first = position - (position > 0 ? tombstones_at(position - 1) : 0);
    const std::size_t last = position + tombstones_at(position + 1);
    entries_[first].value = entries_[last].value =
        Value::integer(static_cast<std::int64_t>(last - first + 1));
  }
  heap.stored(owner, removed.key, Value::hole());
  return removed.value;
}

}  // namespace coalmine
