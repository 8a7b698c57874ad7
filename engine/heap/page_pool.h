// Memory from the system, a page at a time. A host that makes many short-lived heaps on one thread can give
// them one pool, and so save the system calls.
#pragma once

#include <cstddef>
#include <vector>

namespace coalmine {

class PagePool {
 public:
  // Up to `always_spare` bytes of empty pages stay resident whatever `trim` is told.
  explicit PagePool(std::size_t always_spare = 0) : always_spare_(always_spare) {}
  PagePool(const PagePool&) = delete;
  PagePool& operator=(const PagePool&) = delete;
  ~PagePool();

  // Up to `room` bytes may become resident in advance.
  char* take(std::size_t room = 0);
  void give(void* page) { spare_.push_back(static_cast<char*>(page)); }

  // Returns empty pages to the system until at most this many bytes of them are resident.
  void trim(std::size_t spare_bytes);

  // The empty pages that may be resident, and those that should not be.
  const std::vector<char*>& spare() const { return spare_; }
  const std::vector<char*>& returned() const { return returned_; }

 private:
  void add_chunk(std::size_t room);

  std::size_t always_spare_;
  std::vector<char*> chunks_;
  std::vector<char*> spare_;     // empty and resident
  std::vector<char*> returned_;  // empty and not
};

}  // namespace coalmine
