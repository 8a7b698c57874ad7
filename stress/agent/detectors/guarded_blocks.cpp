#include "stress/agent/detectors/guarded_blocks.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>

#include "stress/agent/detectors/junk.h"
#include "stress/agent/machine/recovery.h"

namespace coalmine::stress {
namespace {

constexpr int install_guard_region = 102;  // MADV_GUARD_INSTALL, since Linux 6.13
constexpr int remove_guard_region = 103;
constexpr std::size_t sealed_bytes_limit = std::size_t{256} << 20;
constexpr std::size_t pages_per_batch = 16;

std::size_t whole_pages(std::size_t size) {
  return (std::max<std::size_t>(size, 1) + page_size - 1) / page_size * page_size;
}

std::size_t bytes_to_seal(void* block, const Life& life) {
  return life.is_from_malloc ? malloc_usable_size(block) / page_size * page_size
                             : whole_pages(life.birth.size);
}

void* take_from_malloc(std::size_t bytes) {
  void* pages = nullptr;
  return posix_memalign(&pages, page_size, bytes) == 0 ? pages : nullptr;
}

void* map(void* where, std::size_t bytes, int access, int flags) {
  void* pages = mmap(where, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

}  // namespace

GuardedBlocks::GuardedBlocks(Guarding guarding) {
  if (guarding == Guarding::none || guarding == Guarding::keep) return;
  // An emulator may accept a call that it does not carry out.
  if (!stops_access(PageSource::kernel)) {
    method_ = Method::mappings;
    if (!stops_access(PageSource::kernel)) method_ = Method::none;
  }
  if (guarding != Guarding::all) return;
  // Without guard regions each block may take a mapping, and a process may have only 65,530.
  live_limit_ = method_ == Method::guard_regions ? 250'000 : 50'000;
  sealed_limit_ = method_ == Method::guard_regions ? 60'000 : 10'000;
}

bool GuardedBlocks::stops_access(PageSource source) {
  void* block = allocate(1, source);
  return block != nullptr && seal(block) && !completes([&] { *static_cast<volatile char*>(block); });
}

void* GuardedBlocks::allocate(std::size_t size, PageSource source) {
  if (size > PTRDIFF_MAX) return nullptr;
  const bool is_from_malloc = source == PageSource::malloc;
  void* block = is_from_malloc ? take_from_malloc(whole_pages(size)) : take_pages(whole_pages(size));
  if (block == nullptr) return nullptr;
  const auto [entry, is_new] = lives_.try_emplace(reinterpret_cast<std::uintptr_t>(block));
  entry->second.birth.size = size;
  entry->second.serial = new_serial();
  entry->second.is_from_malloc = is_from_malloc;
  live_ += is_new ? 1 : 0;
  return block;
}

std::size_t GuardedBlocks::size_of(void* block) {
  if (block == nullptr) return 0;
  const Life* life = life_of(block);
  return life != nullptr && !life->is_from_malloc ? life->birth.size : malloc_usable_size(block);
}

void* GuardedBlocks::take_pages(std::size_t bytes) {
  if (bytes > page_size) return map(nullptr, bytes, PROT_READ | PROT_WRITE, 0);
  if (fresh_pages_.empty()) {
    auto* batch =
        static_cast<char*>(map(nullptr, pages_per_batch * page_size, PROT_READ | PROT_WRITE, MAP_POPULATE));
    if (batch == nullptr) return nullptr;
    for (std::size_t i = 0; i < pages_per_batch; ++i) fresh_pages_.push_back(batch + i * page_size);
  }
  void* page = fresh_pages_.back();
  fresh_pages_.pop_back();
  return page;
}

bool GuardedBlocks::seal(void* block) {
  const auto entry = lives_.find(reinterpret_cast<std::uintptr_t>(block));
  Life& life = entry->second;
  life.is_over = true;
  --live_;
  const std::size_t bytes = bytes_to_seal(block, life);
  const int callers_errno = errno;
  const Method method = seal_pages(block, bytes);
  while (sealed_.size() >= sealed_limit_ || sealed_bytes_ > sealed_bytes_limit) give_up_oldest();
  errno = callers_errno;
  sealed_.push_back({entry, method == Method::guard_regions});
  sealed_bytes_ += bytes;
  return method != Method::none;
}

bool GuardedBlocks::seal_inherited(void* block, const Life& life) {
  const int callers_errno = errno;
  --live_;
  const bool is_sealed = completes([&] { *static_cast<volatile char*>(block); }) &&
                         seal_pages(block, bytes_to_seal(block, life)) != Method::none;
  errno = callers_errno;
  return is_sealed;
}

GuardedBlocks::Method GuardedBlocks::seal_pages(void* pages, std::size_t bytes) const {
  // A locked page cannot have a guard region.
  if (method_ == Method::guard_regions && madvise(pages, bytes, install_guard_region) == 0) return method_;
  return bytes == 0 || map(pages, bytes, PROT_NONE, MAP_FIXED) != nullptr ? Method::mappings : Method::none;
}

void GuardedBlocks::give_up_oldest() {
  const auto [oldest, is_region] = sealed_.front();
  void* pages = reinterpret_cast<void*>(oldest->first);
  const bool is_from_malloc = oldest->second.is_from_malloc;
  const std::size_t bytes = bytes_to_seal(pages, oldest->second);
  // Unmapping single pages would cut the mappings into ever more pieces.
  if (!is_from_malloc && bytes > page_size) {
    munmap(pages, bytes);
  } else if (is_region ? madvise(pages, bytes, remove_guard_region) == 0
                       : mprotect(pages, bytes, PROT_READ | PROT_WRITE) == 0) {
    is_from_malloc ? std::free(pages) : fresh_pages_.push_back(pages);
  }
  sealed_bytes_ -= bytes;
  sealed_.pop_front();
  lives_.erase(oldest);
}

const Life* GuardedBlocks::around(std::uintptr_t address, std::uint64_t& offset) const {
  const auto next = lives_.upper_bound(address);
  if (next == lives_.begin()) return nullptr;
  const auto& [start, life] = *std::prev(next);
  offset = address - start;
  return offset < whole_pages(life.birth.size) ? &life : nullptr;
}

const Life* GuardedBlocks::with_serial(std::uint32_t serial) const {
  return newest_with_serial(lives_, serial);
}

void GuardedBlocks::prepare_for_leak_checker() {
  while (!sealed_.empty()) give_up_oldest();
  for (const auto& [start, life] : lives_) {
    const std::size_t whole_words = life.birth.size / sizeof start * sizeof start;
    if (!life.is_from_malloc)
      copy_for_leak_checker_.append(reinterpret_cast<const char*>(start), whole_words);
  }
}

}  // namespace coalmine::stress
