// The engine is built twice from these sources. The checked build adds red zones, a quarantine, extra events
// at the seam and the switches below; the plain build compiles all of that away.
#pragma once

#include <cstdint>

namespace coalmine {

#ifdef COALMINE_CHECKED
inline constexpr bool checked_build = true;
#else
inline constexpr bool checked_build = false;
#endif

// Mistakes that can be planted to prove an oracle. A missing root needs no switch: see RootSite.
enum class Fault {
  roots_are_a_set,
  field_not_traced,
  root_kept_on_unwind,
  gate_refuses_without_collecting,
  last_resort_skips_retest,
  gate_charges,
  dropped_page_still_counted,
  small_stores_uncounted,
  oversized_request_walks,
  no_floor,
  collection_keeps_floor,
  floor_refuses_smaller,
  floor_ignores_guest,
  try_catches_gate,
  capacity_recorded_early,
  injection_does_nothing,
  scratch_leaks_on_unwind,
  tombstones_fill_index,
  parser_releases_parent,
  callback_releases_caller,
  safe_point_releases_nothing,
  no_write_barrier,
  stale_register,
  operands_reordered,
  records_uncharged,
  no_copy_room,
  growth_collects,
  shrink_releases_other_stack,
  thread_stacks_left_large,
  debt_never_settled,
  every_checkpoint_collects,
  stale_queue_entry_visited,
  finalizers_run_in_gate,
  low_memory_defers_drain,
  interrupt_ignored,
  teardown_skips_drain,
  husk_unchecked,
  held_wrapper_queued,
  weak_cleared_early,
  fast_path_ignores_ceiling,
  string_built_in_malloc,
  buffer_memory_outlives_charge,
  spare_pages_kept,
  loop_forgets_safe_point,
  caught_refusal_leaks,
};

inline std::uint64_t planted_faults = 0;  // a bit for each; set before any heap exists

inline bool planted(Fault fault) {
  return checked_build && (planted_faults >> static_cast<unsigned>(fault) & 1) != 0;
}

}  // namespace coalmine
