#include "canaries/budget_oracle.h"

#include <fmt/core.h>

#include <set>

#include "engine/vm/executor.h"

namespace coalmine {
namespace {

using enum FindingKind;

std::size_t footprint_of(Heap& heap) { return heap.space().held_bytes() + heap.budget().external_bytes(); }

std::size_t bytes_of_pages_under(std::span<Block* const> blocks, std::size_t page_bytes) {
  std::size_t large = 0;
  std::set<const Page*> pages;
  for (const Block* block : blocks) {
    if (block->bytes > max_small_bytes) {
      large += block->counted_bytes();
    } else {
      pages.insert(&Page::of(block->slot));
    }
  }
  return large + pages.size() * page_bytes;
}

std::size_t owned_external_bytes(Runtime& runtime) {
  return runtime.heap().charged_bytes() + runtime.stack_bytes();
}

bool external_bytes_are_right(Runtime& runtime) {
  for (const Executor* executor : runtime.executors()) {
    if (!executor->account().is_balanced()) return false;
  }
  return runtime.heap().budget().external_bytes() == owned_external_bytes(runtime);
}

// The function that made a change to the external bytes, or nothing.
std::string author_of(const Backtrace& change) {
  for (const StackFrame& frame : own_frames(change)) {
    const bool only_reports_it = frame.file.find("canaries/") != std::string::npos ||
                                 frame.function.ends_with("_external") ||
                                 frame.function.ends_with("note_external_change");
    if (!only_reports_it) return frame.function;
  }
  return "";
}

}  // namespace

void BudgetOracle::external_bytes_changing(Runtime& runtime, ExternalChange change) {
  const bool right = external_bytes_are_right(runtime);
  // The budget changes in the middle of an owner's change, when two errors may happen to cancel.
  if (change == ExternalChange::of_owner) is_astray_ = !right;
  if (right && !is_astray_) last_change_ = capture_backtrace();
}

std::optional<Finding> BudgetOracle::check_external_bytes(Runtime& runtime) {
  if (external_bytes_are_right(runtime)) {
    last_change_[0] = 0;
    is_astray_ = false;
    return std::nullopt;
  }
  const std::size_t counted = runtime.heap().budget().external_bytes();
  const std::size_t owned = owned_external_bytes(runtime);
  const std::string author = author_of(last_change_);
  Finding finding = make_finding(
      accounting, author.empty() ? "external-bytes" : "external-bytes-in-" + author,
      counted == owned ? "a stack is charged for another's bytes"
                       : fmt::format("{} bytes are charged outside the heap, but charges and stacks hold {}",
                                     counted, owned));
  finding.notes.push_back(author.empty() ? "what went wrong is not known"
                                         : "the charges were right until a change by " + author);
  return finding;
}

std::optional<Finding> BudgetOracle::check_counter(Runtime& runtime) {
  if (std::optional<Finding> finding = check_external_bytes(runtime)) return finding;
  Heap& heap = runtime.heap();
  const Budget& budget = heap.budget();
  const std::size_t blocks = heap.guard().live_bytes();
  const std::size_t external = budget.external_bytes();
  if (budget.used() != blocks + external) {
    return make_finding(accounting, "blocks",
                        fmt::format("the counter says {} bytes are in use, but there are {}", budget.used(),
                                    blocks + external));
  }
  if (budget.used() > budget.ceiling()) {
    return make_finding(
        over_ceiling, "bytes",
        fmt::format("{} bytes are in use under a ceiling of {}", budget.used(), budget.ceiling()));
  }
  if (footprint_of(heap) > model.max_footprint()) {
    return make_finding(
        over_ceiling, "pages",
        fmt::format("{} bytes of pages and {} outside the heap are held under a ceiling of {}",
                    heap.space().held_bytes(), external, budget.ceiling()));
  }
  return std::nullopt;
}

void BudgetOracle::consult_began(Heap& heap, const Request& request) {
  request_ = request;
  retries_before_ = heap.budget().retries();
  last_resorts_ = automatic_collections_ = 0;
}

bool BudgetOracle::fits(Heap& heap, std::size_t used) const {
  if (used + request_.bytes > heap.budget().ceiling()) return false;
  const bool shares_a_page = request_.needs_block && request_.bytes <= max_small_bytes;
  return footprint_of(heap) + (shares_a_page ? model.page_bytes() : request_.bytes) <=
             model.max_footprint() ||
         (shares_a_page && heap.space().can_place(request_.bytes));
}

std::pair<std::string_view, std::string> BudgetOracle::floor_mistake() const {
  if (model.has_floor()) return {"fits-above-floor", "a floor that leaves room for it"};
  return {"outdated-floor", "a floor that no longer stands"};
}

std::optional<Finding> BudgetOracle::collecting(Heap& heap, Collection collection) {
  const std::size_t used = heap.budget().used();
  if (collection.cause == Cause::last_resort) {
    if (++last_resorts_ > 1)
      return make_finding(thrashing, "last-resort", "one request walked the heap twice");
    if (fits(heap, used))
      return make_finding(thrashing, "fitting-request", "a request that fits walked the heap");
    // Left to itself, this would show as some later request's mistimed retry.
    if (heap.budget().retries() > 0 && request_.bytes <= heap.budget().ceiling() &&
        !model.floor_rules_out(request_.bytes, request_.needs_block)) {
      const auto [place, floor] = floor_mistake();
      return make_finding(unjustified_refusal, place,
                          fmt::format("a request for {} bytes escaped refusal only as a retry, for {}",
                                      request_.bytes, floor));
    }
    const BudgetModel::Answer due = model.last_resort(request_.bytes, request_.needs_block);
    if (due == BudgetModel::Answer::collect) return std::nullopt;
    const bool too_large = due == BudgetModel::Answer::too_large;
    return make_finding(thrashing, too_large ? "too-large" : "floor",
                        fmt::format("a request for {} bytes walked the heap, though {}", request_.bytes,
                                    too_large ? "it is larger than the ceiling" : "the floor rules it out"));
  }
  if (collection.cause != Cause::pressure && collection.cause != Cause::threshold) return std::nullopt;
  // The first is a young collection, and a full one may follow it.
  const bool pressure = collection.cause == Cause::pressure;
  const bool due =
      pressure ? model.checkpoint_may_collect(used) : model.threshold_may_collect(used + request_.bytes);
  ++automatic_collections_;
  if (automatic_ && (automatic_collections_ == 1 ? due : automatic_collections_ == 2)) return std::nullopt;
  const char* trigger = pressure ? "checkpoint" : "threshold";
  return make_finding(thrashing, trigger,
                      fmt::format("a {} collected with {} bytes in use, before that was due", trigger, used));
}

std::optional<Finding> BudgetOracle::granted(Heap& heap) const {
  if (request_.bytes <= heap.budget().room()) return std::nullopt;
  return make_finding(
      over_ceiling, "granted",
      fmt::format("{} bytes were granted with room for {}", request_.bytes, heap.budget().room()));
}

std::optional<Finding> BudgetOracle::refused(Heap& heap, const Refusal& refusal,
                                             std::span<Block* const> live) {
  const auto unjustified = [&](std::string_view place, const std::string& why) {
    return make_finding(
        unjustified_refusal, place,
        fmt::format("the {} at {} refused {} bytes with {} of {} in use, {}", name_of(refusal.path),
                    refusal.site, refusal.bytes, refusal.used, refusal.ceiling, why));
  };
  if (!ran_last_resort()) {
    if (fits(heap, refusal.used)) return unjustified("fitting-request", "though the request fits");
    const BudgetModel::Answer due = model.last_resort(request_.bytes, request_.needs_block);
    // Left to itself, this would show as some later request's mistimed retry.
    if (due == BudgetModel::Answer::too_large && heap.budget().retries() != retries_before_) {
      return make_finding(
          thrashing, "too-large",
          fmt::format("a request for {} bytes counted toward another walk of the heap, though it "
                      "is larger than the ceiling",
                      request_.bytes));
    }
    if (due != BudgetModel::Answer::collect) return std::nullopt;
    if (refusal.reason != Reason::floor)
      return unjustified("no-collection", "without the collection that was due");
    if (!model.floor_rules_out(request_.bytes, request_.needs_block)) {
      const auto [place, floor] = floor_mistake();
      return unjustified(place, "for " + floor);
    }
    return unjustified("floor-never-retried", "though guest code has run, and a retry was due");
  }
  std::size_t census = heap.budget().external_bytes();
  for (const Block* block : live) census += block->counted_bytes();
  if (fits(heap, census))
    return unjustified("after-collection", fmt::format("though only {} are live", census));
  if (census != refusal.used) {
    return make_finding(
        accounting, "census",
        fmt::format("a full collection left {} bytes in use, but {} are live", refusal.used, census));
  }
  if (const std::size_t pages = bytes_of_pages_under(live, model.page_bytes());
      pages != heap.space().held_bytes()) {
    return make_finding(
        accounting, "pages",
        fmt::format("a full collection left {} bytes of pages held, but what is live is on {}",
                    heap.space().held_bytes(), pages));
  }
  model.last_resort_failed(heap.space().vacancy());
  return std::nullopt;
}

std::optional<Finding> BudgetOracle::checkpoint_passed(const Runtime& runtime) {
  const std::size_t debt = runtime.executor().account().debt();
  if (debt == 0) return std::nullopt;
  return make_finding(
      over_ceiling, "stack-debt",
      fmt::format("guest code passed a checkpoint with {} bytes of stack not paid for", debt));
}

std::optional<Finding> BudgetOracle::stack_growing(Heap& heap, std::size_t bytes, std::size_t largest_stack) {
  if (2 * bytes + largest_stack <= heap.budget().room()) return std::nullopt;
  return make_finding(
      over_ceiling, "stack-growth",
      fmt::format("a stack grew by {} bytes with room for {}, which leaves none to copy a stack of {}", bytes,
                  heap.budget().room(), largest_stack));
}

}  // namespace coalmine
