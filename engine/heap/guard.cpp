#include "engine/heap/guard.h"

#include <new>
#include <utility>

#ifdef COALMINE_CHECKED
#include <sanitizer/asan_interface.h>
#else
static void __asan_poison_memory_region(const void*, std::size_t) {}
static void __asan_unpoison_memory_region(const void*, std::size_t) {}
#endif

namespace coalmine {
namespace {

constexpr std::size_t quarantine_bytes = 64 << 20;

// A page begins with the stride of its blocks.
constexpr std::size_t page_header_bytes = sizeof(std::size_t);

std::size_t stride_for(std::size_t bytes) {
  return sizeof(Block) + 2 * Block::red_zone_bytes + real_size(bytes);
}

}  // namespace

Block& Block::around(const void* address) {
  char* page = reinterpret_cast<char*>(&Page::of(address));
  const std::size_t stride = *reinterpret_cast<std::size_t*>(page);
  const std::size_t offset = static_cast<const char*>(address) - page - page_header_bytes;
  return *reinterpret_cast<Block*>(page + page_header_bytes + offset / stride * stride);
}

Guard::Guard(PagePool& pool) : pool_(pool) {
  if constexpr (checked_build) {
    pages_.reserve(16);
    live_.reserve(128);
  }
}

Guard::~Guard() {
  for (Block* block : live_) {
    if (block != nullptr && block->bytes > max_small_bytes) ::operator delete(block);
  }
  while (oldest_ != nullptr) leave_quarantine();
  for (char* page : pages_) {
    __asan_unpoison_memory_region(page, Page::bytes);
    pool_.give(page);
  }
}

void* Guard::find_room(std::size_t bytes) {
  const std::size_t stride = stride_for(bytes);
  if (bytes > max_small_bytes) return ::operator new(stride);
  Shelf& shelf = shelves_[size_class_of(bytes)];
  if (shelf.free != nullptr) return std::exchange(shelf.free, shelf.free->next);
  if (static_cast<std::size_t>(shelf.end - shelf.next) < stride) {
    char* page = pages_.emplace_back(pool_.take());
    new (page) std::size_t(stride);
    shelf.next = page + page_header_bytes;
    shelf.end = page + Page::bytes;
    __asan_poison_memory_region(shelf.next, shelf.end - shelf.next);
  }
  return std::exchange(shelf.next, shelf.next + stride);
}

Block& Guard::admit(const Block& record) {
  is_at_work_ = true;
  char* room = static_cast<char*>(find_room(record.bytes));
  __asan_unpoison_memory_region(room, sizeof(Block));
  Block& block = *new (room) Block(record);
  if (block.bytes > max_small_bytes) {
    __asan_poison_memory_region(room + sizeof(Block), Block::red_zone_bytes);
    __asan_poison_memory_region(block.body() + block.bytes, real_size(block.bytes) - block.bytes);
  } else {
    __asan_unpoison_memory_region(block.body(), block.bytes);
  }
  block.serial = ++serials_;
  block.live_index = live_.size();
  live_.push_back(&block);
  is_at_work_ = false;
  *static_cast<void**>(block.slot) = block.body();
  live_bytes_ += block.counted_bytes();
  return block;
}

void Guard::retire(Block& block) {
  block.swept = block.reports_uses = true;
  live_[block.live_index] = nullptr;
  live_bytes_ -= block.counted_bytes();
  __asan_poison_memory_region(block.body(), (block.bytes + 7) / 8 * 8);
  (oldest_ == nullptr ? oldest_ : newest_->next) = &block;
  newest_ = &block;
  quarantined_bytes_ += stride_for(block.bytes);
  is_at_work_ = true;
  while (quarantined_bytes_ > quarantine_bytes && oldest_ != newest_) leave_quarantine();
  is_at_work_ = false;
}

void Guard::leave_quarantine() {
  Block& block = *std::exchange(oldest_, oldest_->next);
  quarantined_bytes_ -= stride_for(block.bytes);
  if (block.bytes > max_small_bytes) return ::operator delete(&block);
  block.next = std::exchange(shelves_[size_class_of(block.bytes)].free, &block);
}

void Guard::sweep(bool full, std::uint32_t death) {
  std::size_t kept = full ? 0 : old_count_;
  for (std::size_t i = kept; i < live_.size(); ++i) {
    Block* block = live_[i];
    if (block == nullptr) continue;
    if (is_marked(block->body())) {
      block->live_index = kept;
      live_[kept++] = block;
    } else {
      block->death = death;
      blocks_swept_ += block->is_control ? 0 : 1;
      retire(*block);
    }
  }
  live_.resize(kept);
  old_count_ = kept;
}

std::vector<Block*> Guard::blocks() const {
  std::vector<Block*> blocks = live_;
  std::erase(blocks, nullptr);
  for (Block* block = oldest_; block != nullptr; block = block->next) blocks.push_back(block);
  return blocks;
}

}  // namespace coalmine
