#include "engine/vm/stack_account.h"

#include <algorithm>

namespace coalmine {
namespace {

const ConsultSite settle_site{"stack-settle"};

}  // namespace

void StackAccount::close() {
  heap_.note_external_change();
  for (Share& share : shares_) {
    if (share.of_thread && share.within_reach && !planted(Fault::thread_stacks_left_large)) {
      const std::size_t unused = share.stack->capacity_bytes() - share.stack->used_bytes();
      give_back(share, std::min({share.charged + share.debt, unused, share.stack->chargeable_bytes()}));
    }
  }
  for (const Share& share : shares_) {
    if (share.charged > 0) heap_.budget().release_external(share.charged);
  }
  shares_.clear();
  debt_ = 0;
}

StackAccount::Share& StackAccount::share_in(const RawStack& stack) {
  return *std::find_if(shares_.begin(), shares_.end(),
                       [&](const Share& share) { return share.stack == &stack; });
}

void StackAccount::open(RawStack& stack, bool of_thread) {
  shares_.push_back({&stack, of_thread});
  // Back on a thread that it has left, it takes up its old share.
  if (Share& first = share_in(stack); &first != &shares_.back()) {
    first.within_reach = true;
    shares_.pop_back();
  }
}

void StackAccount::leave_thread() {
  for (Share& share : shares_) share.within_reach = !share.of_thread;
}

std::size_t StackAccount::largest_stack() const {
  std::size_t largest = 0;
  for (const Share& share : shares_) {
    if (share.within_reach) largest = std::max(largest, share.stack->capacity_bytes());
  }
  return largest;
}

std::size_t StackAccount::own_bytes() const {
  std::size_t bytes = 0;
  for (const Share& share : shares_) {
    if (!share.within_reach) bytes += share.charged + share.debt;
    if (!share.of_thread) bytes += share.stack->chargeable_bytes();
  }
  return bytes;
}

bool StackAccount::is_balanced() const {
  return std::ranges::all_of(shares_, [](const Share& share) {
    return share.of_thread || share.charged + share.debt == share.stack->chargeable_bytes();
  });
}

void StackAccount::grow(RawStack& stack, std::size_t more_entries) {
  const std::size_t entry = stack.entry_bytes();
  const std::size_t wanted = stack.used_bytes() + more_entries * entry;
  if (wanted <= stack.capacity_bytes()) return;
  if (planted(Fault::growth_collects)) heap_.collect({Scope::young, Cause::requested});

  // A growth of G needs 2G + (largest stack) of room, so that the next copy has room as well.
  const std::size_t room = heap_.budget().external_room();
  const std::size_t largest = largest_stack();
  const std::size_t affordable = planted(Fault::no_copy_room) ? room : (room - std::min(room, largest)) / 2;
  const std::size_t needed = wanted - stack.capacity_bytes();
  const std::size_t growth = std::max(needed, std::min(stack.capacity_bytes(), affordable) / entry * entry);

  heap_.note_external_change();
  stack.set_capacity(stack.capacity_bytes() + growth);
  Share& share = share_in(stack);
  if (share.of_thread && planted(Fault::records_uncharged)) return;
  if (growth > affordable) {
    share.debt += growth;
    debt_ += growth;
    return heap_.budget().request_checkpoint();
  }
  if (Seam* seam = heap_.seam()) seam->stack_growing(growth, largest);
  share.charged += growth;
  heap_.budget().add_external(growth);
}

void StackAccount::settle() {
  if (debt_ == 0 || planted(Fault::debt_never_settled)) return;
  // The further quarter keeps a deep recursion from collecting at every frame.
  const std::size_t largest = largest_stack();
  heap_.budget().consult({Path::settle, &settle_site, 2 * (debt_ + largest / 4) + largest});
  heap_.note_external_change();
  for (Share& share : shares_) share.charged += std::exchange(share.debt, 0);
  heap_.budget().add_external(std::exchange(debt_, 0));
}

void StackAccount::give_back(Share& share, std::size_t bytes) {
  if (bytes == 0) return;
  heap_.note_external_change();
  share.stack->set_capacity(share.stack->capacity_bytes() - bytes);
  const std::size_t forgiven = std::min(bytes, share.debt);
  share.debt -= forgiven;
  debt_ -= forgiven;
  Share& payer = planted(Fault::shrink_releases_other_stack) ? shares_[0] : share;
  const std::size_t released = std::min(bytes - forgiven, payer.charged);
  payer.charged -= released;
  heap_.budget().release_external(released);
}

void StackAccount::shrink(bool thread_stacks_too) {
  for (Share& share : shares_) {
    if (share.charged + share.debt == 0 || !share.within_reach || (share.of_thread && !thread_stacks_too))
      continue;
    const std::size_t capacity = share.stack->capacity_bytes();
    const std::size_t used = share.stack->used_bytes();
    // Debt for entries that have gone since is dropped whatever the ratio: nothing is left to pay it for.
    const std::size_t excess =
        capacity >= 4 * used ? capacity - 2 * used : std::min(share.debt, capacity - used);
    give_back(share, std::min({excess, share.charged + share.debt, share.stack->chargeable_bytes()}));
  }
}

}  // namespace coalmine
