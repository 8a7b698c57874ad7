// Follows blocks that are allocated and freed one by one. Those that the injector chooses get a guard; the
// rest are quarantined when they die, and watched if they are suspect.
#pragma once

#include <csignal>

#include "stress/agent/attached_heap.h"
#include "stress/agent/detectors/early_deaths.h"
#include "stress/agent/detectors/guarded_blocks.h"
#include "stress/agent/detectors/held_slots.h"
#include "stress/agent/detectors/quarantine.h"

namespace coalmine::stress {

class Agent;

enum class Contents { junk, zeroes };

class BlockTracker {
 public:
  explicit BlockTracker(Agent& agent);

  void* allocate(const coalmine_site& site, std::size_t size, Contents contents);

  // Null if this block is to have no guard.
  void* allocate_guarded(const coalmine_site& site, std::size_t size, Contents contents,
                         PageSource source = PageSource::kernel);

  // These take its own blocks and libc's.
  void* resize(const coalmine_site& site, void* block, std::size_t old_size, std::size_t size);
  void release(const Caller& caller, void* block, std::size_t size);
  std::size_t size_of(void* block);

  bool owns(void* block) { return BlockPool::holds(block) || guarded.life_of(block) != nullptr; }

  // For a block without a guard that goes back to another allocator.
  void overwrite(void* block, std::size_t size);

  // Whether this death makes a watch worth its price. `header` is how far before it a pointer may point.
  bool is_suspect_death(void* block, std::size_t size, std::size_t header);
  void note_birth(void* block, const coalmine_site& site) { early_deaths_.born(block, site.context->id); }

  void watch_suspects();
  void check_quarantine();

  // It does not return from an access to a sealed block, or through a field that was never set.
  void report_if_known(const siginfo_t& signal, ucontext_t& interrupted);

  GuardedBlocks guarded;

 private:
  bool disturbs_memory() const { return guarding_ == Guarding::sampled || guarding_ == Guarding::all; }
  void* guard(const coalmine_site& site, std::size_t size, Contents contents, PageSource source,
              Scrutiny scrutiny);
  void* allocate_unguarded(std::size_t size, Contents contents);
  void add_suspect(void* block, std::size_t size);
  void seal(Life& life, const Caller& caller, void* block);
  void quarantine(void* block, std::size_t size, bool is_suspect);

  Agent& agent_;
  const Guarding guarding_;
  BlockPool pool_;
  Quarantine quarantine_;
  EarlyDeaths early_deaths_;
  std::vector<HeldSlot> suspects_;  // quarantined blocks under the watch
  bool has_unwatched_suspect_ = false;
  std::size_t bytes_kept_ = 0;
};

}  // namespace coalmine::stress
