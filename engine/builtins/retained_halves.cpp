#include "engine/builtins/retained_halves.h"

#include <algorithm>
#include <bit>

namespace coalmine {
namespace {

const ConsultSite retain_site{"native-retain"};

// Positions count from 1.
std::size_t span_of(std::size_t position) { return position & -position; }

}  // namespace

RetainedHalves::RetainedHalves(Runtime& runtime)
    : entries_(ChargedAllocator<Entry>(runtime.heap(), retain_site)), retains_(entries_.get_allocator()) {}

void RetainedHalves::retain(NativeHalf& half) {
  // Both requests come before either change.
  if (entries_.size() == entries_.capacity()) entries_.reserve(2 * entries_.size() + 1);
  retains_.emplace(&half, ++tickets_);
  const std::size_t position = entries_.size() + 1;
  std::size_t count = 1;
  for (std::size_t step = 1; step < span_of(position); step *= 2)
    count += entries_[position - step - 1].count;
  entries_.push_back({&half, tickets_, count});
  half.retain();
}

void RetainedHalves::release(NativeHalf& half) {
  const auto oldest = retains_.lower_bound(Retain{&half, 0});
  if (oldest == retains_.end() || oldest->first != &half) return;
  const auto entry = std::ranges::lower_bound(entries_, oldest->second, {}, &Entry::ticket);
  entry->half = nullptr;
  for (std::size_t position = entry - entries_.begin() + 1; position <= entries_.size();
       position += span_of(position)) {
    --entries_[position - 1].count;
  }
  retains_.erase(oldest);
  half.release();
  if (2 * retains_.size() < entries_.size()) compact();
}

void RetainedHalves::compact() {
  std::erase_if(entries_, [](const Entry& entry) { return entry.half == nullptr; });
  for (std::size_t i = 0; i < entries_.size(); ++i) entries_[i].count = span_of(i + 1);
  if (entries_.empty()) entries_ = ChargedVector<Entry>(entries_.get_allocator());
}

NativeHalf* RetainedHalves::at(std::size_t index) const {
  if (index >= retains_.size()) return nullptr;
  std::size_t passed = 0;
  for (std::size_t step = std::bit_floor(entries_.size()); step > 0; step /= 2) {
    if (passed + step > entries_.size() || entries_[passed + step - 1].count > index) continue;
    passed += step;
    index -= entries_[passed - 1].count;
  }
  return entries_[passed].half;
}

}  // namespace coalmine
