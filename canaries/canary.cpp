#include "canaries/canary.h"

#include "engine/builtins/builtins.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

const ConsultSite canary_site{"canary"};

struct AttachedLedger {
  explicit AttachedLedger(Runtime& runtime) : ledger(dynamic_cast<CanaryLedger*>(runtime.heap().seam())) {}
  CanaryLedger* ledger;
};

}  // namespace

Canary& Canary::make(Heap& heap, CanaryLedger* ledger) { return heap.make<Canary>(canary_site, ledger); }

Canary::Canary(CanaryLedger* ledger) : ledger_(ledger) {
  if (ledger_ != nullptr) ++ledger_->born;
}

Canary::~Canary() {
  if (ledger_ != nullptr) ++ledger_->recycled;
}

void Canary::trace(Tracer& tracer) const {
  if (ledger_ == nullptr || !tracer.is_marking()) return;
  ledger_->in_flight |= tracer.rank != RootRank::lasting;
  ledger_->frame_only |= tracer.rank == RootRank::frame;
}

StandardFunctions::StandardFunctions() {
  add_builtins(*this);
  begin_group("heap");
  add("canary() -> canary", "A test object that notices when it is swept.",
      [](Call& call) { return Value(Canary::make(call.heap, call.runtime.state<AttachedLedger>().ledger)); });
  begin_group("embedder");
}

}  // namespace coalmine
