#pragma once

#include <sys/mman.h>

#include <memory_resource>

#include "stress/session/plan.h"

namespace coalmine::stress {

// For a table that only grows. Where each of many copies checks for leaks, it is kept out of malloc's heap,
// all of which every check reads.
class TableMemory final : public std::pmr::monotonic_buffer_resource {
 public:
  explicit TableMemory(const Plan& plan)
      : monotonic_buffer_resource(plan.forked_refusals.count != 0 ? pages()
                                                                  : std::pmr::new_delete_resource()) {}

 private:
  struct Pages final : std::pmr::memory_resource {
    void* do_allocate(std::size_t size, std::size_t) override {
      void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (start == MAP_FAILED) throw std::bad_alloc();
      return start;
    }
    void do_deallocate(void* start, std::size_t size, std::size_t) override { munmap(start, size); }
    bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
  };

  // It is never destroyed, because runtimes allocate in exit handlers.
  static Pages* pages() {
    static auto* const only = new Pages;
    return only;
  }
};

}  // namespace coalmine::stress
