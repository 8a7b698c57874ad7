#include "stress/agent/block_tracker.h"

#include <utility>

#include "stress/agent/agent.h"
#include "stress/agent/detectors/junk.h"
#include "stress/agent/forgiveness.h"

namespace coalmine::stress {
namespace {

constexpr std::size_t most_bytes_kept = std::size_t{2} << 30;

[[gnu::cold]] void note_broken_guards(Process& process) {
  process.note_broken("guard pages", "a freed block could not be made to fault here, by madvise or by mmap");
}

}  // namespace

BlockTracker::BlockTracker(Agent& agent)
    : guarded(agent.plan.guarding),
      agent_(agent),
      guarding_(agent.plan.forgives ? Guarding::keep : agent.plan.guarding) {}

void* BlockTracker::allocate_guarded(const coalmine_site& site, std::size_t size, Contents contents,
                                     PageSource source) {
  if (source == PageSource::kernel) agent_.trial.allocated(size);
  const Scrutiny scrutiny = agent_.scrutiny_of_birth(site, size);
  return scrutiny == Scrutiny::none ? nullptr : guard(site, size, contents, source, scrutiny);
}

[[gnu::noinline]] void* BlockTracker::guard(const coalmine_site& site, std::size_t size, Contents contents,
                                            PageSource source, Scrutiny scrutiny) {
  if (!guarded.has_room(scrutiny == Scrutiny::sample)) return nullptr;
  if (!guarded.works()) note_broken_guards(*agent_.process);
  void* block = guarded.works() ? guarded.allocate(size, source) : nullptr;
  if (block == nullptr) return nullptr;
  Life& life = *guarded.life_of(block);
  life.is_spared = scrutiny == Scrutiny::spare;
  if (contents == Contents::junk && !life.is_spared) {
    fill_with_junk(block, 0, size, life.serial);
  } else if (source == PageSource::malloc) {
    std::memset(block, 0, size);
  }
  agent_.recorder.describe(life.birth, site, size);
  agent_.holders.born(life, block, site.caller);
  return block;
}

void* BlockTracker::allocate_unguarded(std::size_t size, Contents contents) {
  static_assert(BlockPool::largest <= sizeof plain_junk);
  const bool is_zeroed = contents == Contents::zeroes;
  void* block = disturbs_memory() ? pool_.allocate(size) : nullptr;
  if (block == nullptr) {
    block = is_zeroed ? std::calloc(size, 1) : std::malloc(size);
    if (block != nullptr && !is_zeroed && disturbs_memory()) fill_with_junk(block, 0, size, 0);
    return block;
  }
  return is_zeroed ? std::memset(block, 0, size) : std::memcpy(block, plain_junk.data(), size);
}

[[gnu::flatten]] void* BlockTracker::allocate(const coalmine_site& site, std::size_t size,
                                              Contents contents) {
  void* block = allocate_guarded(site, size, contents);
  if (block == nullptr) block = allocate_unguarded(size, contents);
  if (site.under_test != 0) note_birth(block, site);
  return block;
}

[[gnu::noinline]] void* BlockTracker::resize(const coalmine_site& site, void* block, std::size_t old_size,
                                             std::size_t size) {
  block = agent_.holders.unaliased(block);
  const Life* life = guarded.life_of(block);
  if (life != nullptr && life->is_over)
    agent_.recorder.report_call(Incident::Kind::release, *life, site.caller);
  void* moved = allocate_guarded(site, size, Contents::junk);
  if (moved == nullptr && life == nullptr && !BlockPool::holds(block) && guarding_ != Guarding::keep) {
    moved = std::realloc(block, size);
    if (moved != nullptr && size > old_size && disturbs_memory()) fill_with_junk(moved, old_size, size, 0);
    agent_.trial.freed(old_size);
    ++agent_.process->unguarded_frees;
    return moved;
  }
  if (moved == nullptr) moved = allocate_unguarded(size, Contents::junk);
  if (moved == nullptr) return nullptr;
  const Life* new_life = guarded.life_of(moved);
  if (size > old_size && disturbs_memory() && (new_life == nullptr || !new_life->is_spared))
    fill_with_junk(moved, old_size, size, new_life != nullptr ? new_life->serial : 0);
  std::memcpy(moved, block, std::min(old_size, size));
  release(site.caller, block, old_size);
  return moved;
}

std::size_t BlockTracker::size_of(void* block) {
  return BlockPool::holds(block) ? BlockPool::capacity_of(block) : guarded.size_of(block);
}

bool BlockTracker::is_suspect_death(void* block, std::size_t size, std::size_t header) {
  const std::uint64_t injected_at = agent_.recorder.context_of_injected_sweep();
  return injected_at != 0 &&
         (early_deaths_.is_novel(block, injected_at) ||
          this_threads_heap->held_words.point_into(static_cast<char*>(block) - header, header + size));
}

[[gnu::flatten]] void BlockTracker::release(const Caller& caller, void* block, std::size_t size) {
  block = agent_.holders.unaliased(block);
  agent_.holders.releasing(block, size);
  agent_.slots.let_go_within(block, size);
  const bool is_suspect = is_suspect_death(block, size, 0);
  Life* life = BlockPool::holds(block) ? nullptr : guarded.life_of(block);
  if (life == nullptr || !life->is_from_malloc) agent_.trial.freed(size);
  if (life != nullptr) return seal(*life, caller, block);
  ++agent_.process->unguarded_frees;
  if (disturbs_memory()) return quarantine(block, size, is_suspect);
  bytes_kept_ += size;
  if (guarding_ == Guarding::none || bytes_kept_ > most_bytes_kept) std::free(block);
}

[[gnu::noinline]] void BlockTracker::seal(Life& life, const Caller& caller, void* block) {
  if (agent_.plan.forgives && forgives_block(agent_, life, block, caller)) return;
  if (guarded.is_inherited(life) && guarded.seal_inherited(block, life)) return;
  if (life.is_over || guarded.is_inherited(life))
    agent_.recorder.report_call(Incident::Kind::release, life, caller);
  bool is_sealed = false;
  if (!life.is_spared) {
    agent_.recorder.describe_end(life, caller);
    if (agent_.holders.seeks(life)) agent_.holders.alias_pointers(life, block, 0, caller);
    is_sealed = guarded.seal(block);
    if (!is_sealed) note_broken_guards(*agent_.process);
  }
  ++(is_sealed ? agent_.process->guarded_frees : agent_.process->unguarded_frees);
}

void BlockTracker::quarantine(void* block, std::size_t size, bool is_suspect) {
  while (quarantine_.is_full()) {
    if (!suspects_.empty() && quarantine_.oldest() == suspects_.front().start) {
      agent_.watch.close();
      suspects_.clear();
    }
    if (!quarantine_.release_oldest(pool_)) agent_.recorder.report_once(Incident::Kind::overwritten);
  }
  quarantine_.admit(block, size);

  if (is_suspect) add_suspect(block, size);
}

[[gnu::noinline]] void BlockTracker::add_suspect(void* block, std::size_t size) {
  if ((!agent_.watch.is_open() && !has_unwatched_suspect_) || suspects_.size() == HeldSlots::most_held) {
    agent_.watch.close();
    suspects_.clear();
  }
  suspects_.push_back({reinterpret_cast<std::uintptr_t>(block), size});
  has_unwatched_suspect_ = true;
  // The rest of the sweep would use up the watch, so it waits for the end, if that will be announced.
  if (this_threads_heap->collections_open == 0) watch_suspects();
}

void BlockTracker::watch_suspects() {
  if (!std::exchange(has_unwatched_suspect_, false) || suspects_.empty() || agent_.holders.is_searching())
    return;
  // Where steps stand in for a page watch, they must outlast another small collection as it would.
  const std::int64_t least_steps = __libc_single_threaded != 0 ? 20'000 : 0;
  agent_.open_watch(suspects_, agent_.watch_length(Watched::blocks), least_steps);
}

void BlockTracker::overwrite(void* block, std::size_t size) {
  agent_.trial.freed(size);
  ++agent_.process->unguarded_frees;
  if (disturbs_memory()) scribble(block, size);
}

void BlockTracker::check_quarantine() {
  agent_.watch.close();
  suspects_.clear();
  while (!quarantine_.is_empty()) {
    if (!quarantine_.release_oldest(pool_)) agent_.recorder.report_once(Incident::Kind::overwritten);
  }
}

void BlockTracker::report_if_known(const siginfo_t& signal, ucontext_t& interrupted) {
  const auto address = reinterpret_cast<std::uintptr_t>(signal.si_addr);
  std::uint64_t offset = 0;
  const Life* life = guarded.around(address, offset);
  if (life != nullptr && (life->is_over || guarded.is_inherited(*life)))
    agent_.recorder.report_access(*life, offset, is_write_fault(interrupted), interrupted);

  const auto report_if_junk = [&](std::uintptr_t word) {
    const std::optional<Junk> junk = Junk::in(word);
    if (!junk || junk->serial == 0) return;
    const Life* owner = guarded.with_serial(junk->serial);
    if (owner == nullptr) owner = agent_.slots.held.with_serial(junk->serial);
    if (owner != nullptr) agent_.recorder.report_unset(*owner, junk->offset, interrupted);
  };
  report_if_junk(address);
  // The processor does not give an address that is not well formed.
  if (signal.si_code == SI_KERNEL)
    std::ranges::for_each(std::span(interrupted.uc_mcontext.gregs, REG_RSP), report_if_junk);
}

}  // namespace coalmine::stress
