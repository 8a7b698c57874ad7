#include "engine/heap/space.h"

#include <sys/mman.h>

#include <bit>
#include <new>
#include <utility>

#include "engine/heap/heap.h"
#include "engine/heap/mapped_memory.h"

namespace coalmine {
namespace {

constexpr std::size_t huge_page_bytes = 2 << 20;

void push(Page*& list, Page& page) { page.next = std::exchange(list, &page); }
Page& pop(Page*& list) { return *std::exchange(list, list->next); }

std::uint32_t count_marks(const Page& page) {
  std::uint32_t count = 0;
  for (std::size_t word = 0; word * 64 < page.slots; ++word) {
    if (page.marks[word] != 0) count += std::popcount(page.marks[word]);
  }
  return count;
}

// The first slot from `index` on whose mark is as wanted, or the number of slots.
std::size_t find_mark(const Page& page, std::size_t index, bool marked) {
  for (; index < page.slots; index = (index / 64 + 1) * 64) {
    const std::uint64_t word = page.marks[index / 64];
    const std::uint64_t candidates = (marked ? word : ~word) >> index % 64;
    if (candidates != 0) return std::min<std::size_t>(index + std::countr_zero(candidates), page.slots);
  }
  return page.slots;
}

// The whole process is to stay within 1.25 M + 1 MiB. The rest of that is for code that runs for the first
// time, for what is free of charge, and for the tables of the page pool and of malloc.
std::size_t max_footprint_under(std::size_t ceiling) {
  return ceiling + ceiling / 4 - ceiling / 64 + (400 << 10);
}

// Under a small ceiling, a whole page for each size class would be more than that. So the end of each page
// is left untouched.
std::size_t page_bytes_under(std::size_t ceiling) {
  return ceiling < 512 << 10 ? 12 << 10 : ceiling < 2 << 20 ? 20 << 10 : Page::bytes;
}

std::size_t counted_block_bytes(const Page& page) {
  return page.size_class == Space::control_class ? 0 : page.block_bytes;
}

}  // namespace

std::size_t Space::counted_page_bytes(const Page& page) const {
  return page.size_class < large_class ? page_bytes_ : counted_block_bytes(page);
}

template <typename Visit>
void Space::for_each_page(Visit visit) const {
  const auto visit_list = [&](Page* list) {
    while (list != nullptr) visit(pop(list));
  };
  for (std::uint64_t left = classes_in_use_; left != 0; left &= left - 1) {
    const Pages& pages = classes_[std::countr_zero(left)];
    visit_list(pages.used);
    visit_list(pages.open);
    visit_list(pages.full);
  }
  visit_list(large_);
}

Space::Space(Heap& heap, PagePool& pool, std::size_t ceiling)
    : heap_(heap),
      pool_(pool),
      max_footprint_(max_footprint_under(ceiling)),
      page_bytes_(page_bytes_under(ceiling)) {}

Space::~Space() {
  for_each_page([this](Page& page) { drop_page(page); });
}

std::size_t Space::room() const {
  return max_footprint_ - std::min(held_bytes_ + heap_.budget().external_bytes(), max_footprint_);
}

Vacancy Space::vacancy() {
  Vacancy vacancy{room()};
  for (const std::size_t bytes : class_sizes) {
    if (can_place(bytes)) vacancy.classes |= std::uint64_t{1} << size_class_of(bytes);
  }
  return vacancy;
}

bool Space::can_place(std::size_t block_bytes) {
  const std::uint32_t size_class = size_class_of(block_bytes);
  return size_class == large_class ? block_bytes <= room() : page_bytes_ <= room() || find_run(size_class);
}

void* Space::place(std::uint32_t size_class, std::size_t block_bytes) {
  if (size_class == large_class) {
    Page& page = add_page(size_class, block_bytes);
    if (large_ != nullptr) large_->previous = &page;
    push(large_, page);
    return page.slot(0);
  }
  while (!find_run(size_class)) push(classes_[size_class].open, add_page(size_class, block_bytes));
  return bump(size_class, block_bytes);
}

bool Space::find_run(std::uint32_t size_class) {
  Run& run = runs_[size_class];
  Pages& pages = classes_[size_class];
  if (run.next != run.end) return true;
  if (pages.released != nullptr) {
    run.next = static_cast<char*>(std::exchange(pages.released, *static_cast<void**>(pages.released)));
    run.end = run.next + class_sizes[size_class];
    return true;
  }
  while (true) {
    if (Page* page = pages.used) {
      const std::size_t first = find_mark(*page, pages.next_slot, false);
      pages.next_slot = find_mark(*page, first, true);
      run = {page->slot(first), page->slot(pages.next_slot)};
      if (run.next != run.end) return true;
    }
    if (pages.open == nullptr) return false;
    push(pages.used, pop(pages.open));
    pages.next_slot = 0;
  }
}

Page& Space::add_page(std::uint32_t size_class, std::size_t block_bytes) {
  const bool large = size_class == large_class;
  const bool huge = block_bytes >= huge_page_bytes;
  char* memory = large ? map_memory(block_bytes, huge ? huge_page_bytes : Page::bytes)
                       : pool_.take(heap_.resident_room());
  if (large) {
    // Before the header is written, which may bring in a whole huge page.
    held_bytes_ += block_bytes;
    heap_.return_spare_memory();
  }
  // The whole block counts already, so making it resident in big steps hides nothing.
  if (huge) madvise(memory, block_bytes, MADV_HUGEPAGE);
  Page& page = *new (memory) Page{.heap = &heap_, .block_bytes = block_bytes, .size_class = size_class};
  if (!large) {
    page.reciprocal = UINT32_MAX / block_bytes + 1;
    page.slots = (page_bytes_ - Page::header_bytes) / block_bytes;
    classes_in_use_ |= std::uint64_t{1} << size_class;
  }
  if (!large) held_bytes_ += counted_page_bytes(page);
  return page;
}

void Space::drop_page(Page& page) {
  if (page.size_class != large_class || !planted(Fault::dropped_page_still_counted))
    held_bytes_ -= counted_page_bytes(page);
  if (page.size_class != large_class) return pool_.give(&page);
  (page.previous != nullptr ? page.previous->next : large_) = page.next;
  if (page.next != nullptr) page.next->previous = page.previous;
  unmap_memory(&page, page.block_bytes);
}

std::size_t Space::release(void* slot) {
  Page& page = Page::of(slot);
  const std::size_t block_bytes = page.block_bytes;
  const std::size_t index = page.index_of(slot);
  const bool old = page.is_marked(index);
  if (old) {
    // Without its mark, the slot is found by the next run to pass this way.
    page.flip_mark(index);
    --page.old_blocks;
    old_bytes_ -= block_bytes;
  }
  if (page.size_class == large_class) {
    drop_page(page);
  } else if (Run& run = runs_[page.size_class]; !old && run.next == static_cast<char*>(slot) + block_bytes) {
    run.next -= block_bytes;
  } else if (!old) {
    *static_cast<void**>(slot) = std::exchange(classes_[page.size_class].released, slot);
  }
  return block_bytes;
}

void Space::clear_marks() {
  for_each_page([](Page& page) { page.marks = {}; });
}

std::size_t Space::marked_bytes() const {
  std::size_t bytes = 0;
  for_each_page([&](const Page& page) { bytes += count_marks(page) * counted_block_bytes(page); });
  return bytes;
}

void Space::recount(Page& page) {
  old_bytes_ -= page.old_blocks * counted_block_bytes(page);
  page.old_blocks = count_marks(page);
  old_bytes_ += page.old_blocks * counted_block_bytes(page);
}

void Space::sweep(bool full) {
  for (std::uint64_t left = classes_in_use_; left != 0; left &= left - 1) {
    runs_[std::countr_zero(left)] = {};
    Pages& pages = classes_[std::countr_zero(left)];
    Page* swept = std::exchange(pages.used, nullptr);
    while (full && pages.open != nullptr) push(swept, pop(pages.open));
    while (full && pages.full != nullptr) push(swept, pop(pages.full));
    pages.released = nullptr;
    while (swept != nullptr) {
      Page& page = pop(swept);
      recount(page);
      if (page.old_blocks == 0) {
        drop_page(page);
      } else {
        push(page.old_blocks == page.slots ? pages.full : pages.open, page);
      }
    }
  }
  for (Page* list = large_; list != nullptr;) {
    Page& page = pop(list);
    recount(page);
    if (page.old_blocks == 0) drop_page(page);
  }
}

}  // namespace coalmine
