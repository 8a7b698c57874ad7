#include "stress/agent/detectors/block_pool.h"

#include <sys/mman.h>

#include <cerrno>

#include "stress/agent/detectors/leak_check.h"

namespace coalmine::stress {

void* BlockPool::carve(Header size_class) {
  if (requests_left_to_libc_ > 0) {
    --requests_left_to_libc_;
    return nullptr;
  }
  if (carved_ + size_of_class(size_class) > mapped && !grow()) return nullptr;
  auto* header = reinterpret_cast<Header*>(start + carved_);
  carved_ += size_of_class(size_class);
  *header = size_class;
  return header + 1;
}

bool BlockPool::grow() {
  constexpr std::size_t step = 256 << 10;
  const int callers_errno = errno;
  // A sanitizer must go on seeing every block.
  if (can_grow_ && mapped == 0) can_grow_ = leak_checker() == nullptr;
  if (can_grow_) {
    void* wanted = reinterpret_cast<void*>(start + mapped);
    void* given =
        mmap(wanted, step, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    can_grow_ = given == wanted;
    if (!can_grow_ && given != MAP_FAILED) munmap(given, step);
  }
  if (can_grow_) mapped += step;
  errno = callers_errno;
  return can_grow_;
}

}  // namespace coalmine::stress
