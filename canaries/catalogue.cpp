#include "canaries/catalogue.h"

#include <algorithm>
#include <stdexcept>

#include "engine/heap/sites.h"

namespace coalmine {
namespace {

using enum FindingKind;

constexpr PlantedFault catalogue[] = {
    {"unrooted-property-value", std::nullopt, "property-growth.value", swept_in_flight, "property_store",
     "The pending value is not rooted across a property store's growth"},
    {"unrooted-compaction-value", std::nullopt, "property-compaction.value", swept_in_flight,
     "property_store", "The pending value is not rooted across a compaction"},
    {"unrooted-owner", std::nullopt, "property-growth.owner", swept_in_flight, "property_store",
     "The store's owner is held only natively"},
    {"unrooted-key", std::nullopt, "property-growth.key", swept_in_flight, "property_store",
     "The pending key is not rooted"},
    {"roots-are-a-set", Fault::roots_are_a_set, "", swept_in_flight, "property_store",
     "A callee's release unroots the caller's value"},
    {"field-not-traced", Fault::field_not_traced, "", swept_in_flight, "property_store",
     "The prototype is left out of an object's trace function"},
    {"root-kept-on-unwind", Fault::root_kept_on_unwind, "", accounting, "property_store",
     "A root is not released when an error unwinds"},
    {"small-stores-uncounted", Fault::small_stores_uncounted, "", accounting, "property_store",
     "The blocks of small stores are not counted"},
    {"capacity-recorded-early", Fault::capacity_recorded_early, "", torn_state, "property_store",
     "The new capacity is recorded before the growth is granted"},
    {"injection-does-nothing", Fault::injection_does_nothing, "", vacuous_collection, "property_store",
     "The injected collection does nothing"},
    {"tombstones-fill-index", Fault::tombstones_fill_index, "", hang, "property_store",
     "Tombstones fill the index, and a lookup never ends"},
    {"no-write-barrier", Fault::no_write_barrier, "", swept_in_flight, "property_store",
     "An old-to-young store has no write barrier"},

    {"unrooted-element-value", std::nullopt, "element-growth.value", swept_in_flight, "element_store",
     "The pending value is not rooted across an element store's growth"},

    {"gate-refuses-without-collecting", Fault::gate_refuses_without_collecting, "", unjustified_refusal,
     "budget", "The gate refuses without collecting"},
    {"last-resort-skips-retest", Fault::last_resort_skips_retest, "", unjustified_refusal, "budget",
     "The last resort collects but does not test again"},
    {"gate-charges", Fault::gate_charges, "", accounting, "budget",
     "The gate charges, and the bytes are never given back"},
    {"dropped-page-still-counted", Fault::dropped_page_still_counted, "", accounting, "budget",
     "A large block's mapping still counts as held after it has gone"},
    {"oversized-request-walks", Fault::oversized_request_walks, "", thrashing, "budget",
     "A request larger than the ceiling walks the heap"},
    {"no-floor", Fault::no_floor, "", thrashing, "budget", "There is no floor: each retry walks the heap"},
    {"collection-keeps-floor", Fault::collection_keeps_floor, "", unjustified_refusal, "budget",
     "An ordinary collection does not clear the floor"},
    {"floor-refuses-smaller", Fault::floor_refuses_smaller, "", unjustified_refusal, "budget",
     "The floor also refuses smaller requests that would fit"},
    {"floor-ignores-guest", Fault::floor_ignores_guest, "", unjustified_refusal, "budget",
     "The floor still refuses after the guest has dropped its data"},
    {"try-catches-gate", Fault::try_catches_gate, "", caught_refusal, "budget",
     "`try` catches the gate's refusal"},
    {"scratch-leaks-on-unwind", Fault::scratch_leaks_on_unwind, "", accounting, "budget",
     "Scratch memory is not freed when a refusal unwinds"},
    {"caught-refusal-leaks", Fault::caught_refusal_leaks, "", leak, "budget",
     "The text of a refusal that the guest catches is never freed"},
    {"fast-path-ignores-ceiling", Fault::fast_path_ignores_ceiling, "", diverged, "budget",
     "The fast path grants all that is below the threshold, even above the ceiling"},
    {"string-built-in-malloc", Fault::string_built_in_malloc, "", over_ceiling, "budget",
     "A string is built in malloc's memory, and only its copy is charged"},
    {"buffer-memory-outlives-charge", Fault::buffer_memory_outlives_charge, "", over_ceiling, "budget",
     "A swept buffer releases its charge, and keeps its memory"},
    {"spare-pages-kept", Fault::spare_pages_kept, "", over_ceiling, "budget",
     "Empty pages are never returned to the system"},
    {"every-checkpoint-collects", Fault::every_checkpoint_collects, "", thrashing, "budget",
     "With the live set inside the reserve, every checkpoint collects"},

    {"nursery-off", std::nullopt, "nursery", swept_in_flight, "builders",
     "A half-built result is lost at the next charge"},
    {"parser-releases-parent", Fault::parser_releases_parent, "", swept_in_flight, "builders",
     "The end of an inner container releases its parent's nursery"},
    {"safe-point-releases-nothing", Fault::safe_point_releases_nothing, "", accounting, "builders",
     "A long native loop's safe point releases nothing"},

    {"loop-forgets-safe-point", Fault::loop_forgets_safe_point, "", unjustified_refusal, "builders",
     "A long native loop has no safe point"},
    {"callback-releases-caller", Fault::callback_releases_caller, "", swept_in_flight, "reentry",
     "The start of a callback releases the outer function's nursery"},
    {"unrooted-setter", std::nullopt, "accessor.setter", swept_in_flight, "reentry",
     "Only the getter of an accessor pair is rooted"},
    {"unrooted-staged-descriptors", std::nullopt, "define-all.staged", swept_in_flight, "reentry",
     "Staged descriptors are lost in the next key's getter"},
    {"unrooted-descriptor-field", std::nullopt, "descriptor.value", swept_in_flight, "reentry",
     "A half-read descriptor's value is lost in the next field's getter"},
    {"unrooted-trap-result", std::nullopt, "proxy.result", swept_in_flight, "reentry",
     "A proxy trap's result is lost in the next trap"},
    {"unrooted-side-table", std::nullopt, "reviver.side-table", swept_in_flight, "reentry",
     "The parser's side table is lost when the reviver overwrites a value"},
    {"unrooted-snapshot", std::nullopt, "each.snapshot", swept_in_flight, "reentry",
     "A container's snapshot is lost when a callback deletes a member"},
    {"unrooted-store-base", std::nullopt, "tree-literal.", swept_in_flight, "reentry",
     "The base or key of a store is lost while its value is evaluated"},
    {"unrooted-earlier-argument", std::nullopt, "executor.temporaries", swept_in_flight, "reentry",
     "An earlier argument is lost while a later one is evaluated"},
    {"unrooted-thrown-value", std::nullopt, "tree-cleanup.thrown", swept_in_flight, "reentry",
     "A thrown value is held only by the exception while cleanup runs"},

    {"unrooted-caller-closure", std::nullopt, "executor.caller-closure", swept_in_flight, "call_stack",
     "The caller's closure is not a root across a nested call"},
    {"stale-register", Fault::stale_register, "", swept_in_flight, "call_stack",
     "A dead register keeps a stale pointer, which a later frame's marking follows"},
    {"operands-reordered", Fault::operands_reordered, "", diverged, "call_stack",
     "The compiler evaluates operands in another order than the tree executor"},
    {"records-uncharged", Fault::records_uncharged, "", accounting, "call_stack",
     "Call records grow uncharged"},
    {"no-copy-room", Fault::no_copy_room, "", over_ceiling, "call_stack",
     "A stack's growth leaves no room for the copy"},
    {"debt-never-settled", Fault::debt_never_settled, "", over_ceiling, "call_stack",
     "Stacks go on growing on credit, because no checkpoint settles their debt"},
    {"growth-collects", Fault::growth_collects, "", forbidden_collection, "call_stack",
     "A stack's growth collects in the middle of call setup"},
    {"shrink-releases-other-stack", Fault::shrink_releases_other_stack, "", accounting, "call_stack",
     "A shrink releases another stack's charge"},
    {"thread-stacks-left-large", Fault::thread_stacks_left_large, "", accounting, "call_stack",
     "A destroyed VM leaves the thread's stacks large and uncharged"},

    {"unrooted-queued-handle", std::nullopt, "finalizer.queued", swept_in_flight, "finalizers",
     "A queued handle is not a root while it waits"},
    {"stale-queue-entry-visited", Fault::stale_queue_entry_visited, "", finalizer, "finalizers",
     "A re-armed handle's stale queue entry is still visited"},
    {"finalizers-run-in-gate", Fault::finalizers_run_in_gate, "", finalizer, "finalizers",
     "Finalizers run inside a gate's collection"},
    {"low-memory-defers-drain", Fault::low_memory_defers_drain, "", finalizer, "finalizers",
     "The low-memory notice defers its drain, and frees nothing native"},
    {"interrupt-ignored", Fault::interrupt_ignored, "", finalizer, "finalizers",
     "A long script starves the drain"},
    {"teardown-skips-drain", Fault::teardown_skips_drain, "", finalizer, "finalizers",
     "Teardown skips the last drain"},
    {"husk-unchecked", Fault::husk_unchecked, "", crash, "finalizers",
     "A husk's native half is read unchecked"},
    {"held-wrapper-queued", Fault::held_wrapper_queued, "", finalizer, "finalizers",
     "Dead wrappers are sought before root frames and the nursery are marked"},
    {"weak-cleared-early", Fault::weak_cleared_early, "", finalizer, "finalizers",
     "Weak references are cleared before queued wrappers are marked"},
};

template <typename Test>
bool skip_root_sites(Test matches) {
  bool any = false;
  for (const RootSite* site : RootSite::all()) {
    if (matches(site->name())) any = site->skipped = true;
  }
  return any;
}

}  // namespace

std::span<const PlantedFault> planted_fault_catalogue() { return catalogue; }

void plant(const std::vector<std::string>& names) {
  planted_faults = 0;
  for (const RootSite* site : RootSite::all()) site->skipped = false;
  for (const std::string& name : names) {
    const auto* entry = std::find_if(std::begin(catalogue), std::end(catalogue),
                                     [&](const PlantedFault& f) { return f.name == name; });
    if (entry == std::end(catalogue)) {
      if (skip_root_sites([&](const std::string& site) { return site == name; })) continue;
      throw std::invalid_argument("unknown fault '" + name + "'; `coalmine selftest --list` names them all");
    }
    if (entry->fault) {
      planted_faults |= std::uint64_t{1} << static_cast<unsigned>(*entry->fault);
    } else {
      skip_root_sites([&](const std::string& site) { return site.starts_with(entry->roots); });
    }
  }
}

}  // namespace coalmine
