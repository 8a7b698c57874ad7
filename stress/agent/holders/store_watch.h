// Stops at each write to one word of a guarded block or a global, by keeping its page read-only. During a
// collection it stops at reads too, to see whether the word is in a stack whose marking ends just short of
// it.
#pragma once

#include <sys/mman.h>

#include <utility>

#include "stress/agent/machine/pages.h"
#include "stress/agent/machine/stepping.h"

namespace coalmine::stress {

class StoreWatch {
 public:
  // `owner` is the start of its block or module.
  void open(std::uintptr_t word, std::uintptr_t owner) {
    owner_ = owner;
    word_ = word;
    protect(watching_access_);
  }

  void watch_marking(bool is_on) {
    if (word_ == 0 || writes_left_ <= 0) return;
    watching_access_ = is_on ? PROT_NONE : PROT_READ;
    if (is_on) has_read_before_ = has_read_word_ = false;
    protect(watching_access_);
  }

  // In the latest collection.
  bool is_past_marked() const {
    return is_element_ && has_read_before_ && !has_read_word_ && saw_every_store();
  }

  void close_within(const void* block, std::size_t size) {
    if (word_ == 0 || word_ - reinterpret_cast<std::uintptr_t>(block) >= size) return;
    protect(PROT_READ | PROT_WRITE);
    word_ = 0;
  }

  // Says whether the signal was this watch's, and calls `on_store` if the word has just changed.
  template <typename OnStore>
  bool absorbs(const siginfo_t& signal, ucontext_t& interrupted, OnStore on_store) {
    const auto address = reinterpret_cast<std::uintptr_t>(signal.si_addr);
    greg_t& flags = interrupted.uc_mcontext.gregs[REG_EFL];
    if (is_step_trap(signal) && std::exchange(is_lifted_, false)) {
      flags &= ~trap_flag;
      if (word_ != 0 && value() != before_) {
        is_element_ = is_to_element(access_);
        on_store(access_, word_);
      }
      if (word_ != 0 && --writes_left_ > 0) protect(watching_access_);
      return true;
    }
    if (signal.si_signo != SIGSEGV || word_ == 0 || page_of(address) != page_of(word_)) return false;
    protect(PROT_READ | PROT_WRITE);
    before_ = value();
    const MachineInstruction instruction =
        decode(interrupted.uc_mcontext.gregs).value_or(MachineInstruction{});
    for (const MachineInstruction::Access& access : instruction.accesses) {
      if (access.is_write) access_ = access;
      if (!access.is_write && access.address == address) note_read(access);
    }
    flags |= trap_flag;
    return is_lifted_ = true;
  }

  bool saw_every_store() const { return writes_left_ > 0; }

 private:
  // A field lies at a fixed distance from the start of its structure. An element has an index or a moving
  // pointer.
  static bool is_to_element(const MachineInstruction::Access& access) {
    constexpr std::uintptr_t one_word = sizeof(void*);
    return access.is_indexed || access.address + one_word - access.base <= 2 * one_word;
  }

  void note_read(const MachineInstruction::Access& access) {
    constexpr std::uintptr_t a_few_elements = 64;
    has_read_word_ |= access.address == word_;
    has_read_before_ |= (access.is_indexed || (is_to_element(access) && access.base != owner_)) &&
                        word_ - access.address <= a_few_elements;
  }

  std::uintptr_t value() const { return *reinterpret_cast<const std::uintptr_t*>(word_); }
  void protect(int access) const { mprotect(reinterpret_cast<void*>(page_of(word_)), page_size, access); }

  std::uintptr_t word_ = 0;
  std::uintptr_t owner_ = 0;
  std::uintptr_t before_ = 0;
  MachineInstruction::Access access_{};
  int watching_access_ = PROT_READ;
  bool is_lifted_ = false;
  bool is_element_ = false, has_read_before_ = false, has_read_word_ = false;
  int writes_left_ = 50'000;  // to its page: about half a second
};

}  // namespace coalmine::stress
