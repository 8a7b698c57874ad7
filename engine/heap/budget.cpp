#include "engine/heap/budget.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/heap/heap.h"
#include "engine/heap/roots.h"

namespace coalmine {
namespace {

const ConsultSite checkpoint_site{"checkpoint"};
const RootSites<1> charge_roots{"charge", {"protected"}};

std::size_t excess(std::size_t bytes, std::size_t over) { return bytes - std::min(over, bytes); }

std::size_t pressure_reserve(std::size_t ceiling) {
  const std::size_t reserve = std::clamp<std::size_t>(ceiling / 8, 16 << 10, 16 << 20);
  return reserve >= ceiling ? ceiling / 2 : reserve;
}

}  // namespace

Budget::Budget(Heap& heap, std::size_t ceiling, bool automatic)
    : heap_(heap), ceiling_(ceiling), automatic_(automatic) {
  update_limits();
}

std::size_t Budget::least_allowance() const {
  return std::max(std::clamp<std::size_t>(ceiling_ / 4, 4 << 10, 1 << 20), full_survivors_ / 16);
}

// Old garbage may be a quarter of the live set. While walks find none, the heap may grow by half of what it
// has grown since one last did, or double if none ever has.
std::size_t Budget::full_limit() const {
  const std::size_t grown = excess(full_survivors_, settled_);
  return full_survivors_ +
         std::max({full_survivors_ / 4, settled_ == 0 ? grown : grown / 2, 2 * least_allowance()});
}

// No collection can free what the root lists hold, so their growth brings none nearer.
std::size_t Budget::threshold() const {
  return survivors_ + allowance_ + excess(heap_.root_lists_due(), surviving_root_lists_);
}

std::size_t Budget::pressure_trigger() const {
  const std::size_t reserve_start = ceiling_ - pressure_reserve(ceiling_);
  if (survivors_ < reserve_start || planted(Fault::every_checkpoint_collects)) return reserve_start;
  return survivors_ + (ceiling_ - survivors_) / 2;
}

void Budget::update_limits() {
  const bool armed = heap_.seam() != nullptr && heap_.seam()->is_armed();
  const std::size_t old = excess(survivors_, surviving_root_lists_);
  allowance_ = std::max(least_allowance(), std::min(old / 2, excess(full_limit(), old)));
  const std::size_t limit =
      planted(Fault::fast_path_ignores_ceiling) ? threshold() : std::min(ceiling_, threshold());
  fast_limit_ = armed || root_lists_unpaid_ ? 0 : 1 + (automatic_ ? limit : ceiling_);
  checkpoint_limit_ = armed || checkpoint_requested_ ? 0 : 1 + (automatic_ ? pressure_trigger() : ceiling_);
}

void Budget::set_root_lists_unpaid(bool unpaid) {
  root_lists_unpaid_ = unpaid;
  update_limits();
}

bool Budget::checkpoint_has_work() const {
  return checkpoint_requested_ || (automatic_ && used_ > pressure_trigger());
}

std::size_t Budget::external_room() const { return std::min(room(), heap_.space().room()); }

bool Budget::fits(const Request& request) {
  if (!request.needs_block) return request.bytes <= external_room();
  return request.bytes <= room() && heap_.space().can_place(request.bytes);
}

void Budget::consult(const Request& request) {
  if (heap_.is_collecting()) {
    // A block made now would be unmarked, and so swept at once.
    if (request.needs_block || !fits(request)) refuse(request, Reason::reentrant);
    return;
  }
  Seam* const seam = heap_.seam();
  if (seam != nullptr && seam->consult(request)) refuse(request, Reason::injected);
  if (automatic_ && request.bytes <= room() && used_ + request.bytes > threshold()) {
    collect_automatically(Cause::threshold, full_limit() - least_allowance() + heap_.root_lists_paid());
  }
  if (!fits(request)) last_resort(request);
  if (seam != nullptr) seam->granted(request);
  if (request.path == Path::gate && planted(Fault::gate_charges)) add_external(request.bytes / 2);
}

bool Budget::floor_rules_out(const Request& request) const {
  if (!floor_ || planted(Fault::no_floor)) return false;
  return *floor_ + request.bytes > ceiling_ || !floor_vacancy_.admits(request.bytes, request.needs_block) ||
         planted(Fault::floor_refuses_smaller);
}

void Budget::last_resort(const Request& request) {
  if (request.bytes > ceiling_ && !planted(Fault::oversized_request_walks))
    refuse(request, Reason::too_large);
  if (!floor_rules_out(request)) {
    retries_ = 0;
  } else if (!guest_ran_ || !std::has_single_bit(++retries_) || planted(Fault::floor_ignores_guest)) {
    refuse(request, Reason::floor);
  }
  if (request.path == Path::gate && planted(Fault::gate_refuses_without_collecting)) {
    refuse(request, Reason::live_set);
  }

  heap_.collect({Scope::full, Cause::last_resort});
  if (request.path == Path::gate && planted(Fault::finalizers_run_in_gate)) heap_.finalizers().drain();
  if (fits(request) && !planted(Fault::last_resort_skips_retest)) return;

  const bool fragmented = request.bytes <= room();
  floor_ = used_;
  floor_vacancy_ = heap_.space().vacancy();
  guest_ran_ = false;
  refuse(request, fragmented ? Reason::fragmentation : Reason::live_set);
}

void Budget::refuse(const Request& request, Reason reason) {
  Refusal refusal{request.path, reason, request.site->name(), request.bytes, used_, ceiling_};
  if (reason == Reason::live_set || reason == Reason::fragmentation)
    refusal.pinned_bytes = heap_.pinned_bytes();
  if (heap_.running_function) refusal.pinned_by = heap_.running_function();
  refusal.waiting_bytes = heap_.finalizers().waiting_bytes();
  if (Seam* seam = heap_.seam()) seam->refused(refusal);
  if (request.path == Path::gate) throw MemoryLimitError(refusal);
  throw RangeError(refusal);
}

void Budget::checkpoint() {
  const Request request{Path::checkpoint, &checkpoint_site};
  Seam* const seam = heap_.seam();
  if (seam != nullptr) seam->consult(request);  // it asks for nothing, so it cannot be refused
  checkpoint_requested_ = false;
  update_limits();
  if (automatic_ && used_ > pressure_trigger()) {
    // Only a full collection finds dead wrappers, and it must find them while there is room to wait for a
    // drain.
    collect_automatically(Cause::pressure, heap_.finalizers().has_handles()
                                               ? (full_survivors_ + used_) / 2
                                               : ceiling_ - (ceiling_ - full_survivors_) / 4);
  }
  if (seam != nullptr) seam->granted(request);
}

// Most garbage is young, so the whole heap is walked only if too much survives.
void Budget::collect_automatically(Cause cause, std::size_t full_above) {
  heap_.collect({Scope::young, cause});
  if (used_ > full_above) heap_.collect({Scope::full, cause});
}

void Budget::collection_began() { fast_limit_ = 0; }

void Budget::collection_ended(Collection collection, std::size_t block_bytes) {
  const std::size_t old_before = excess(survivors_, surviving_root_lists_);
  survivors_ = used_ = block_bytes + external_;
  surviving_root_lists_ = heap_.root_lists_paid();
  if (collection.scope == Scope::full) {
    full_survivors_ = used_ - surviving_root_lists_;
    if (full_survivors_ < old_before - old_before / 16) settled_ = full_survivors_;
  }
  if (collection.cause == Cause::last_resort || !planted(Fault::collection_keeps_floor)) floor_.reset();
  update_limits();
}

void Budget::add_external(std::size_t bytes) {
  heap_.note_external_change(ExternalChange::of_budget);
  used_ += bytes;
  external_ += bytes;
  heap_.return_spare_memory();
}

void Budget::release_external(std::size_t bytes) {
  heap_.note_external_change(ExternalChange::of_budget);
  external_ -= bytes;
  heap_.note_native_memory_freed(bytes);
  release_block(bytes);
}

void Budget::release_block(std::size_t bytes) {
  used_ -= bytes;
  if (heap_.is_collecting()) return;  // its end recounts everything
  if (used_ < survivors_) {
    survivors_ = used_;
    full_survivors_ = std::min(full_survivors_, used_);
    floor_.reset();
    update_limits();
  }
  if (Seam* seam = heap_.seam()) seam->released();
}

void Charge::add(const ConsultSite& site, std::size_t bytes, Value protect) {
  bytes = std::min(bytes, absurd_bytes);
  if (!heap_.budget().external_fits_at_once(bytes)) {
    const RootFrame roots(heap_, charge_roots, protect);
    heap_.budget().consult({Path::charge, &site, bytes});
  }
  heap_.budget().add_external(bytes);
  heap_.charged_bytes_ += bytes;
  bytes_ += bytes;
}

void Charge::release(std::size_t bytes) {
  bytes = std::min(bytes, bytes_);
  if (bytes == 0) return;
  heap_.note_external_change();
  bytes_ -= bytes;
  heap_.charged_bytes_ -= bytes;
  heap_.budget().release_external(bytes);
}

}  // namespace coalmine
