#include "canaries/census.h"

namespace coalmine {

void trace_block(const Block& block, Tracer& tracer) {
  if (const auto trace = registered_types[block.type].trace) {
    trace(*reinterpret_cast<const Cell*>(block.body()), tracer);
    tracer.finish_marking();
  }
}

void Census::reached(Block& block) {
  if (std::exchange(block.visit, visit_) != visit_) blocks_.push_back(&block);
}

std::span<Block* const> Census::walk(Heap& heap, bool from_handles) {
  ++visit_;
  blocks_.clear();
  for (const RootRank rank : {RootRank::lasting, RootRank::nursery, RootRank::frame})
    heap.trace_roots(tracer_, rank);
  if (from_handles) heap.finalizers().trace_all_handles(tracer_);
  for (std::size_t next = 0; next < blocks_.size();) trace_block(*blocks_[next++], tracer_);
  return blocks_;
}

}  // namespace coalmine
