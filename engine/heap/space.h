// Where blocks are placed. Allocation bumps through runs of unmarked slots, so a dead block is never visited:
// sweeping only counts marks and sorts pages.
#pragma once

#include <array>
#include <cstddef>

#include "engine/heap/page.h"
#include "engine/heap/page_pool.h"

namespace coalmine {

// What could still be added to the footprint: the pages held and the external bytes, together.
struct Vacancy {
  bool admits(std::size_t request, bool needs_block) const {
    return needs_block && request <= max_small_bytes ? (classes >> size_class_of(request) & 1) != 0
                                                     : request <= bytes;
  }

  std::size_t bytes = 0;
  std::uint64_t classes = 0;  // a bit for each size class that can place a block
};

class Space {
 public:
  // Holds control canaries, which count toward neither the bytes in use nor the pages held.
  static constexpr std::uint32_t control_class = large_class + 1;
  static constexpr std::size_t control_bytes = 64;

  Space(Heap& heap, PagePool& pool, std::size_t ceiling);
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;
  ~Space();

  // Null if the current run is used up. For large blocks it always is.
  void* bump(std::uint32_t size_class, std::size_t block_bytes) {
    Run& run = runs_[size_class];
    if (run.next == run.end) [[unlikely]]
      return nullptr;
    char* slot = run.next;
    run.next = slot + block_bytes;
    return slot;
  }

  // What is left below the limit on the footprint.
  std::size_t room() const;
  Vacancy vacancy();
  // Whether the block can be placed within that limit.
  bool can_place(std::size_t block_bytes);
  void* place(std::uint32_t size_class, std::size_t block_bytes);
  // Frees a block ahead of the collector, and returns its real size.
  std::size_t release(void* slot);

  void clear_marks();
  // A young collection leaves alone the pages that nothing was allocated in.
  void sweep(bool full);

  std::size_t marked_bytes() const;
  std::size_t old_bytes() const { return old_bytes_; }
  std::size_t held_bytes() const { return held_bytes_; }

 private:
  struct Run {
    char* next = nullptr;
    char* end = nullptr;
  };
  struct Pages {
    Page* used = nullptr;  // allocated in since the last collection; the first is the current one
    Page* open = nullptr;  // with free slots
    Page* full = nullptr;
    std::size_t next_slot = 0;  // in the current page
    void* released = nullptr;   // young blocks that were freed early, linked through their first word
  };

  bool find_run(std::uint32_t size_class);
  Page& add_page(std::uint32_t size_class, std::size_t block_bytes);
  void drop_page(Page& page);
  void recount(Page& page);
  std::size_t counted_page_bytes(const Page& page) const;
  template <typename Visit>
  void for_each_page(Visit visit) const;

  std::array<Run, control_class + 1> runs_{};
  std::array<Pages, control_class + 1> classes_{};
  std::uint64_t classes_in_use_ = 0;  // a bit for each that has ever had a page
  Page* large_ = nullptr;
  Heap& heap_;
  PagePool& pool_;
  std::size_t max_footprint_;
  std::size_t page_bytes_;  // the part of each page that is used
  std::size_t held_bytes_ = 0;
  std::size_t old_bytes_ = 0;
};

}  // namespace coalmine
