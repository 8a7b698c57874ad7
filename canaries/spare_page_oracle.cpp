#include "canaries/spare_page_oracle.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "engine/heap/mapped_memory.h"

namespace coalmine {
namespace {

std::size_t resident_bytes_of(char* page) {
  std::array<unsigned char, Page::bytes / system_page_bytes> states{};
  if (mincore(page, Page::bytes, states.data()) != 0) return 0;
  return system_page_bytes *
         std::ranges::count_if(states, [](unsigned char state) { return (state & 1) != 0; });
}

// Some sandboxes say that every page is resident, and some emulators ignore the advice to drop one.
bool kernel_reports_returned_pages() {
  char* page = map_memory(Page::bytes, system_page_bytes);
  *page = 1;
  madvise(page, Page::bytes, MADV_DONTNEED);
  const bool reports = resident_bytes_of(page) == 0;
  unmap_memory(page, Page::bytes);
  return reports;
}

}  // namespace

std::size_t room_for_spare_pages(Heap& heap) {
  const std::size_t footprint = heap.space().held_bytes() + heap.budget().external_bytes();
  return heap.budget().ceiling() - std::min(footprint, heap.budget().ceiling());
}

std::optional<Finding> check_spare_pages(Heap& heap, const PagePool& pages) {
  static const bool can_ask = kernel_reports_returned_pages();
  std::size_t resident = can_ask ? 0 : pages.spare().size() * Page::bytes;
  if (can_ask) {
    for (char* page : pages.spare()) resident += resident_bytes_of(page);
    for (char* page : pages.returned()) resident += resident_bytes_of(page);
  }
  const std::size_t room = room_for_spare_pages(heap);
  if (resident <= room) return std::nullopt;
  return make_finding(
      FindingKind::over_ceiling, "spare-pages",
      fmt::format("a collection left {} bytes of empty pages resident, where the ceiling has room for {}",
                  resident, room));
}

}  // namespace coalmine
