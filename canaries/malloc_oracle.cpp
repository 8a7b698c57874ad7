#include "canaries/malloc_oracle.h"

#include <fmt/core.h>
#include <sanitizer/allocator_interface.h>

#include <algorithm>
#include <map>

#include "engine/vm/executor.h"

namespace coalmine {
namespace {

// For errors and their traces, the free entries of the stacks and lists, and a function's own fixed buffers.
constexpr std::size_t fixed_allowance = 96 << 10;

std::string_view function_at(const Expr* call) {
  return call != nullptr && call->function != nullptr ? std::string_view(call->function->name) : "engine";
}

}  // namespace

Finding MallocOracle::Overrun::finding() const {
  Finding finding =
      make_finding(FindingKind::over_ceiling, fmt::format("native-memory-in-{}", function_at(call)),
                   fmt::format("{} bytes from malloc or new are held, and only {} are charged to the ceiling",
                               held, charged));
  finding.notes.emplace_back("use Scratch or ChargedAllocator, or add to a Charge before you allocate");
  return finding;
}

void MallocOracle::watch(Runtime& runtime, const PagePool& pages) {
  // While a hook runs, nothing is watching, so it may allocate.
  [[maybe_unused]] static const int installed = __sanitizer_install_malloc_and_free_hooks(
      [](const volatile void* memory, std::size_t bytes) {
        MallocOracle* const oracle = std::exchange(watching_, nullptr);
        if (oracle == nullptr) return;
        oracle->allocated(const_cast<const void*>(memory), bytes);
        if (!oracle->overrun_) watching_ = oracle;
      },
      [](const volatile void* memory) {
        MallocOracle* const oracle = std::exchange(watching_, nullptr);
        if (oracle != nullptr) oracle->freed(const_cast<const void*>(memory));
        watching_ = oracle;
      });
  runtime_ = &runtime;
  pages_ = &pages;
  watching_ = this;
}

void MallocOracle::stop_watching() {
  if (watching_ == this) watching_ = nullptr;
}

void MallocOracle::allocated(const void* memory, std::size_t bytes) {
  if (runtime_->heap().guard().is_at_work()) return;
  held_ += bytes;
  const auto this_one = [&] {
    return Allocation{bytes, runtime_->current_call(), with_stacks_ ? unwind_backtrace() : Backtrace{}};
  };
  if (blame_ == Blame::largest_holder) allocations_.insert_or_assign(memory, this_one());
  const std::size_t charged = runtime_->heap().budget().external_bytes();
  if (held_ <= charged + fixed_allowance || held_ <= charged + allowance()) return;
  const Allocation blamed = blame_ == Blame::largest_holder ? of_largest_holder() : this_one();
  overrun_ = {held_, charged, blamed.call, blamed.stack};
}

void MallocOracle::freed(const void* memory) {
  // A bad free is the sanitizer's to report.
  if (runtime_->heap().guard().is_at_work() || __sanitizer_get_ownership(memory) == 0) return;
  held_ -= std::min(held_, __sanitizer_get_allocated_size(memory));
  allocations_.erase(memory);
}

std::size_t MallocOracle::allowance() const {
  // A table of the pool's may be growing, and then both its sizes are held.
  std::size_t bytes =
      fixed_allowance + 3 * sizeof(char*) * (pages_->spare().capacity() + pages_->returned().capacity());
  // The first few executors are within what the native stack has free of charge.
  constexpr std::size_t executor_bytes = 8 << 10;
  bytes += std::min(runtime_->executors().size() * executor_bytes, NativeStack::free_bytes);
  for (const Executor* executor : runtime_->executors()) bytes += executor->account().debt();
  return bytes;
}

// The largest allocation of the function that holds the most.
const MallocOracle::Allocation& MallocOracle::of_largest_holder() const {
  std::map<std::string_view, std::size_t> totals;
  for (const auto& [memory, allocation] : allocations_)
    totals[function_at(allocation.call)] += allocation.bytes;
  const auto weight = [&](const auto& entry) {
    const auto& [bytes, call, stack] = entry.second;
    return std::tuple(totals[function_at(call)], function_at(call), bytes, call != nullptr ? call->line : 0);
  };
  return std::ranges::max_element(allocations_, {}, weight)->second;
}

}  // namespace coalmine
