#include "stress/agent/slot_tracker.h"

#include <utility>

#include "stress/agent/agent.h"
#include "stress/agent/forgiveness.h"
#include "stress/agent/machine/recovery.h"

// Glibc's own name for it, whatever stands in front.
extern "C" void __libc_free(void*);

namespace coalmine::stress {
namespace {

// A pointer to a slot may point to its header, which lies before the bytes that Coalmine is given.
constexpr std::size_t largest_header = 32;

constexpr std::int64_t accesses_at_any_cost = 30'000;

// A watch would not last until a frame beyond this reach ran again. The stack may end sooner.
bool is_pointed_into_by_stack(const Caller& caller, const void* slot, std::size_t size) {
  constexpr std::size_t reach = 2048;
  const auto start = reinterpret_cast<std::uintptr_t>(slot);
  bool is_found = false;
  completes([&] {
    is_found = std::ranges::any_of(std::span(reinterpret_cast<const std::uintptr_t*>(caller.sp), reach),
                                   [&](std::uintptr_t word) { return word - start < size; });
  });
  return is_found;
}

}  // namespace

SlotTracker::SlotTracker(Agent& agent) : held(agent.plan.guarding), agent_(agent) {}

bool SlotTracker::born(const coalmine_site& site, void* slot, std::size_t size) {
  // An adapter may not have reported the sweep of the slot's last life. Then it is not watched.
  if (const Life* last = held.life_of(slot); last != nullptr && last->is_over) agent_.watch.close();
  held.forget(slot);
  agent_.blocks.note_birth(slot, site);
  agent_.trial.allocated(size);
  const Scrutiny scrutiny = agent_.scrutiny_of_birth(site, size);
  if (scrutiny == Scrutiny::none || !held.has_room(scrutiny == Scrutiny::sample)) return false;
  Life& life = held.follow(slot);
  life.is_spared = scrutiny == Scrutiny::spare;
  agent_.recorder.describe(life.birth, site, size);
  agent_.holders.born(life, slot, site.caller);
  return true;
}

void SlotTracker::fill(void* slot, std::size_t size) {
  const Plan& plan = agent_.plan;
  if (plan.guarding == Guarding::none || plan.guarding == Guarding::keep) return;
  Life* life = held.life_of(slot);
  if (life == nullptr) return fill_with_junk(slot, 0, size, 0);
  if (life->is_spared) return static_cast<void>(std::memset(slot, 0, size));
  fill_with_junk(slot, 0, size, life->serial = agent_.blocks.guarded.new_serial());
}

bool SlotTracker::swept(const Caller& caller, void* slot, std::size_t size) {
  const Death::Cause cause = this_threads_heap->sweep.cause;
  const bool is_injected = cause == Death::Cause::injected || cause == Death::Cause::injected_emergency;
  if (agent_.plan.guarding == Guarding::keep) return !is_injected;
  slot = agent_.holders.unaliased(slot);
  Life* life = held.life_of(slot);
  if (agent_.plan.forgives && forgives(caller, slot, size, life, is_injected)) [[unlikely]]
    return !is_injected;
  if (life != nullptr && life->is_spared) return false;
  if (life != nullptr && life->is_over && held.is_held(slot)) {
    // The program may end before the hold does.
    if (!agent_.watch.is_open()) check_contents(slot, size, *life);
    return false;
  }
  agent_.watch.close();
  if (life != nullptr && life->is_over) {
    check_contents(slot, size, *life);
  } else if (life != nullptr && (is_injected || this_threads_heap->host.choose_watch != nullptr)) {
    agent_.recorder.describe_end(*life, caller);
    const bool is_sought = is_injected && agent_.holders.seeks(*life);
    if (hold(caller, slot, size, is_sought)) {
      life->is_over = true;
      if (is_sought) sought_ = ~reinterpret_cast<std::uintptr_t>(slot);
      ++agent_.process->guarded_frees;
      agent_.trial.freed(size);
      scribble(slot, size);
      return false;
    }
  }
  if (life == nullptr || !life->is_over) agent_.blocks.overwrite(slot, size);
  held.forget(slot);
  return true;
}

bool SlotTracker::forgives(const Caller& caller, void* slot, std::size_t size, Life* life, bool is_injected) {
  if (life == nullptr) return true;
  const bool was_over = life->is_over;
  if (!forgives_death(agent_, *life, caller)) return false;
  agent_.watch.close();
  agent_.watch.can_step();  // for `step_on`
  if (!is_injected) {
    held.forget(slot);
  } else if (!was_over) {
    hold(caller, slot, size, false);
  }
  return true;
}

// Says whether a use of the slot can now be caught.
bool SlotTracker::hold(const Caller& caller, void* slot, std::size_t size, bool is_sought) {
  const AttachedHeap& heap = *this_threads_heap;
  const bool is_suspect = agent_.blocks.is_suspect_death(slot, size, largest_header) || is_sought;
  if (heap.host.choose_watch == nullptr) return held.hold(slot, size, is_suspect);
  const coalmine_watch advice = is_pointed_into_by_stack(caller, slot, size) ? COALMINE_WATCH_CLOSELY
                                : is_suspect                                 ? COALMINE_WATCH_BRIEFLY
                                                                             : COALMINE_WATCH_NOT;
  const coalmine_watch chosen = heap.host.choose_watch(heap.host.data, slot, advice);
  chosen_watch_ = std::max(chosen_watch_, chosen);
  const bool is_wanted = chosen != COALMINE_WATCH_NOT || is_sought;
  if (is_wanted || agent_.injector.is_marked(heap.point)) held.hold(slot, size, is_wanted);
  return true;
}

void SlotTracker::moved(const Caller& caller, void* from, void* to) {
  held.forget(to);
  Life* life = held.life_of(from);
  if (life == nullptr || life->is_spared) return;
  held.follow(to) = *life;
  agent_.recorder.describe_end(*life, caller);
  life->sweep.was_moved = true;
  life->is_over = true;
  ++agent_.process->guarded_frees;
}

void SlotTracker::check(const Caller& caller, void* slot) {
  const Life* life = held.life_of(agent_.holders.unaliased(slot));
  if (life != nullptr && life->is_over) agent_.recorder.report_call(Incident::Kind::read, *life, caller);
}

void SlotTracker::check_contents(const void* slot, std::size_t size, const Life& life) {
  if (life.sweep.was_moved || is_scribbled(slot, size)) return;
  // With one thread, a later run can watch the slot and stop at the write itself.
  if (__libc_single_threaded != 0) return agent_.recorder.report_once(Incident::Kind::overwritten);
  const auto* bytes = static_cast<const unsigned char*>(slot);
  const auto* changed =
      std::find_if(bytes, bytes + size, [](unsigned char byte) { return byte != scribble_byte; });
  agent_.recorder.report_past_write(life, changed - bytes);
}

void SlotTracker::end_holds_within(void* block, std::size_t size) {
  if (held.let_go_within(block, size)) agent_.watch.close();
}

void SlotTracker::begin_collection(bool is_injected) {
  if (!held.held().empty()) agent_.watch.close();
  held.begin_collection(is_injected);
  chosen_watch_ = COALMINE_WATCH_NOT;
}

void SlotTracker::end_injected_collection(const Caller& caller, bool watches_at_any_cost) {
  // Not sooner: the sweeper has every right to the slot's header.
  if (sought_ != 0) {
    void* slot = reinterpret_cast<void*>(~std::exchange(sought_, 0));
    if (Life* life = held.life_of(slot)) agent_.holders.alias_pointers(*life, slot, largest_header, caller);
    watches_at_any_cost = true;
  }
  if (held.held().empty() || agent_.holders.is_following()) return;
  const coalmine_watch wanted = this_threads_heap->host.choose_watch != nullptr ? chosen_watch_
                                : held.has_new_suspect()                        ? COALMINE_WATCH_CLOSELY
                                                                                : COALMINE_WATCH_BRIEFLY;
  if (wanted == COALMINE_WATCH_NOT && !watches_at_any_cost) return;
  const Watched watched = wanted == COALMINE_WATCH_CLOSELY ? Watched::suspect_slots : Watched::other_slots;
  agent_.open_watch(held.held(), watches_at_any_cost ? accesses_at_any_cost : agent_.watch_length(watched));
}

void SlotTracker::report_if_held(const StaleAccess& access, ucontext_t& interrupted) {
  const Life* life = held.life_of(reinterpret_cast<void*>(access.slot));
  if (life == nullptr) return agent_.recorder.report_once(Incident::Kind::lead);
  if (life->is_spared) {
    agent_.recorder.note_forgiven(*life, access.address - access.slot, access.is_write, interrupted);
    held.let_go_within(reinterpret_cast<void*>(access.slot), 1);
    return;
  }
  // A runtime that shuts down frees its pages, held slots and all.
  if (!is_inside(interrupted, &std::free) && !is_inside(interrupted, &__libc_free))
    agent_.recorder.report_access(*life, access.address - access.slot, access.is_write, interrupted);
}

}  // namespace coalmine::stress
