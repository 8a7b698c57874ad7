// Remembers where each block was born and which collection swept it, to tell the story of a stale use.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory_resource>
#include <span>
#include <string>
#include <vector>

#include "canaries/backtrace.h"
#include "engine/vm/runtime.h"
#include "findings/finding.h"

namespace coalmine {

// The consult that is under way.
struct Consult {
  std::string id() const;  // "SITE:HIT"

  Request request;  // its site is null between consults
  std::uint64_t hit = 0;
};

std::string_view name_of(Cause cause);

// One call of a native function.
struct NativeCall {
  std::string_view name() const { return call->function->name; }

  const Expr* call = nullptr;
  std::uint64_t number = 0;  // the same in a replay
  std::size_t collections_before = 0;
  std::size_t pinned_before = 0;  // the size of the nursery
};

class BlockHistory {
 public:
  // The name of the script must outlive the history.
  BlockHistory(std::string_view script, bool with_stacks, std::pmr::memory_resource& memory)
      : script_(script), with_stacks_(with_stacks), calls_(&memory), collections_(&memory), steps_(&memory) {}

  // These return the numbers to keep in a block.
  std::uint32_t note_place(const Runtime& runtime);
  std::uint32_t note_collection(const Runtime& runtime, Collection collection, const Consult& consult);
  void note_step(Runtime& runtime, bool is_native_call);

  std::uint32_t collections() const { return collections_.size(); }
  const Consult& consult_of(std::uint32_t collection) const { return collections_[collection - 1].consult; }
  // Null unless the innermost call is of a native function.
  const NativeCall* running_native_call(const Runtime& runtime) const;
  // All that are under way, innermost first.
  std::vector<NativeCall> native_calls(const Runtime& runtime) const;

  // These two findings name no holder yet. `stack` is where the block was used, or empty for here.
  Finding stale_use(const Runtime& runtime, const Block& block, Use use,
                    std::span<const std::uintptr_t> stack = {}) const;
  // A young collection is about to sweep a block that a full trace reaches.
  Finding missed_by_young_collection(const Block& block) const;
  // Where the program is now. The runtime is null once it has gone.
  Moment now(const Runtime* runtime, std::string role, std::span<const std::uintptr_t> stack = {}) const;
  Moment moment(std::string role, std::string what, const Expr* call,
                std::span<const std::uintptr_t> stack) const;

 private:
  struct Place {
    auto operator<=>(const Place&) const = default;
    const Expr* call = nullptr;
    Backtrace stack{};
  };
  struct PastCollection {
    Collection collection;
    Consult consult;
    std::uint32_t place;
  };

  Finding story(std::string message, const Block& block, const PastCollection& past) const;
  const NativeCall* native_call_at(const Runtime& runtime, std::size_t depth) const;

  std::string_view script_;
  bool with_stacks_;
  std::map<Place, std::uint32_t> numbers_;  // with stacks, places repeat too often to keep each
  std::vector<const Place*> stacks_;
  std::pmr::deque<const Expr*> calls_;
  std::pmr::deque<PastCollection> collections_;
  std::pmr::vector<NativeCall> steps_;  // beside the call records; other steps have no `call`
  std::uint64_t steps_begun_ = 0;
};

}  // namespace coalmine
