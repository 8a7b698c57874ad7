#include "engine/heap/page_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

#include "engine/heap/faults.h"
#include "engine/heap/mapped_memory.h"
#include "engine/heap/page.h"

namespace coalmine {
namespace {

constexpr std::size_t chunk_bytes = 2 << 20;

}  // namespace

PagePool::~PagePool() {
  for (char* chunk : chunks_) unmap_memory(chunk, chunk_bytes);
}

void PagePool::add_chunk(std::size_t room) {
  char* chunk = chunks_.emplace_back(map_memory(chunk_bytes, chunk_bytes));
  // One huge page costs far less than 512 small ones, but one touch makes all of it resident.
  const bool huge = chunks_.size() > 2 && room >= chunk_bytes;
  madvise(chunk, chunk_bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  for (std::size_t end = chunk_bytes; end > 0; end -= Page::bytes)
    (huge ? spare_ : returned_).push_back(chunk + end - Page::bytes);
}

char* PagePool::take(std::size_t room) {
  if (spare_.empty() && returned_.empty()) add_chunk(room);
  std::vector<char*>& source = spare_.empty() ? returned_ : spare_;
  char* page = source.back();
  source.pop_back();
  return page;
}

void PagePool::trim(std::size_t spare_bytes) {
  const std::size_t kept = std::max(spare_bytes, always_spare_) / Page::bytes;
  if (spare_.size() <= kept) return;
  // Sorted, so that neighbours go back in one call.
  std::sort(spare_.begin() + static_cast<std::ptrdiff_t>(kept), spare_.end());
  while (spare_.size() > kept) {
    char* const end = spare_.back() + Page::bytes;
    char* start = end;
    for (; spare_.size() > kept && spare_.back() + Page::bytes == start; spare_.pop_back()) {
      start = returned_.emplace_back(spare_.back());
    }
    // Or the kernel would in time make the chunk one huge page again, and so bring these back.
    char* const chunk = start - reinterpret_cast<std::uintptr_t>(start) % chunk_bytes;
    madvise(chunk, (end - chunk + chunk_bytes - 1) / chunk_bytes * chunk_bytes, MADV_NOHUGEPAGE);
    if (!planted(Fault::spare_pages_kept)) madvise(start, end - start, MADV_DONTNEED);
  }
}

}  // namespace coalmine
