// Small blocks without a guard, once a process has made many. Libc would spend most of its time merging and
// splitting them, because the quarantine keeps each away from its neighbours.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace coalmine::stress {

class BlockPool {
 public:
  static constexpr std::size_t largest = 248;

  // These two need no lock.
  static bool holds(const void* block) {
    return reinterpret_cast<std::uintptr_t>(block) - start < mapped.load(std::memory_order_relaxed);
  }
  static std::size_t capacity_of(const void* block) {
    return size_of_class(header_of(block)) - sizeof(Header);
  }

  // Null leaves the request to libc.
  void* allocate(std::size_t size) {
    if (size > largest) return nullptr;
    const Header size_class = (size + sizeof(Header) - 1) / alignment;
    void* block = unused_[size_class];
    if (block == nullptr) return carve(size_class);
    unused_[size_class] = *static_cast<void**>(block);
    __builtin_prefetch(unused_[size_class]);
    return block;
  }

  void release(void* block) {
    void*& unused = unused_[header_of(block)];
    *static_cast<void**>(block) = unused;
    unused = block;
  }

 private:
  using Header = std::uint64_t;  // the size class; it lies before the block
  static constexpr std::size_t alignment = 16;
  static constexpr std::size_t class_count = (largest + sizeof(Header)) / alignment;

  // Far from where programs and the kernel put things, so it can grow without reserving addresses.
  static constexpr std::uintptr_t start = std::uintptr_t{0x2c} << 40;
  static inline std::atomic<std::size_t> mapped = 0;

  // The program may have overrun the block before it.
  static Header header_of(const void* block) { return static_cast<const Header*>(block)[-1] % class_count; }
  static std::size_t size_of_class(Header size_class) { return (size_class + 1) * alignment; }

  void* carve(Header size_class);
  bool grow();

  std::array<void*, class_count> unused_{};
  std::size_t carved_ = alignment - sizeof(Header);
  std::size_t requests_left_to_libc_ = 4096;
  bool can_grow_ = true;
};

}  // namespace coalmine::stress
