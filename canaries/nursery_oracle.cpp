#include "canaries/nursery_oracle.h"

#include <fmt/core.h>

#include <unordered_set>

#include "canaries/census.h"

namespace coalmine {
namespace {

// More than a function keeps in variables of its own.
constexpr std::size_t too_many_values = 32;

// The values that nothing points to, of those that it starts with.
struct LooseValues : Inspector {
  void reached(Block& block) override { addresses.erase(reinterpret_cast<std::uintptr_t>(block.body())); }
  std::unordered_set<std::uintptr_t> addresses;
};

}  // namespace

std::optional<Finding> check_pinned_garbage(Heap& heap, const NativeCall& call,
                                            std::span<Block* const> live) {
  if (heap.nursery().size() < call.pinned_before + too_many_values) return std::nullopt;
  LooseValues loose;
  for (const Value value : heap.nursery().values().subspan(call.pinned_before)) {
    if (value.is_cell()) loose.addresses.insert(value.bits());
  }
  Tracer tracer(&loose);
  for (const RootRank rank : {RootRank::lasting, RootRank::frame}) heap.trace_roots(tracer, rank);
  for (const Block* block : live) trace_block(*block, tracer);
  for (const auto words : heap.native_blocks().contents()) {
    for (const std::uintptr_t word : words) loose.addresses.erase(word);
  }
  if (loose.addresses.size() < too_many_values) return std::nullopt;
  Finding finding = make_finding(
      FindingKind::unjustified_refusal, fmt::format("no-safe-point-in-{}", call.name()),
      fmt::format("{}() was refused while the nursery pinned {} values of its making that nothing refers to",
                  call.name(), loose.addresses.size()));
  finding.notes.emplace_back("give its loop a safe point, and keep what it still needs in a RootedList");
  return finding;
}

}  // namespace coalmine
