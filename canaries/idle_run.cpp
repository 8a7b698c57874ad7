#include "canaries/idle_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "canaries/spare_page_oracle.h"

namespace coalmine {

std::optional<Finding> IdleRun::repeat(const BudgetLog& log, const Program& program, const Header& header,
                                       ExecutorKind executor, const VerifyOptions& options) {
  if (log.is_cut && log.native_calls == 0) return std::nullopt;
  IdleRun first(log, options, MallocOracle::Blame::last_allocation);
  first.run(program, header, executor);
  if (!first.malloc_.overrun()) return std::move(first.finding_);
  IdleRun second(log, options, MallocOracle::Blame::largest_holder);
  second.run(program, header, executor);
  // A global that kept its memory from the first run need not grow again.
  return std::move(second.malloc_.overrun() ? second.finding_ : first.finding_);
}

void IdleRun::run(const Program& program, const Header& header, ExecutorKind executor) {
  RuntimeOptions options = options_for(header);
  options.heap.seam = this;
  options.heap.finalizers.host = this;
  options.output = [](std::string_view) {};
  // A shared pool keeps its pages from run to run, which is quicker but shows nothing.
  const bool empties_pages = std::ranges::any_of(log_.entries, &BudgetLog::Entry::empties_pages);
  options.heap.pages = empties_pages || options_.pages == nullptr ? &own_pages_.emplace() : options_.pages;
  {
    Runtime runtime(program, options);
    runtime_ = &runtime;
    if (executor == ExecutorKind::bytecode) runtime.bytecode();  // the host chose the program's size
    malloc_.watch(runtime, *options.heap.pages);
    const Ending ending = runtime.run(executor).ending;
    malloc_.stop_watching();
    compare(BudgetEvent::of(ending, runtime.heap().budget().used()));
  }
  if (const auto& overrun = malloc_.overrun()) note(overrun->finding(), overrun->call, overrun->stack);
  if (!has_stopped_ && next_entry_ < log_.entries.size()) diverge("nothing more");
}

// Every checkpoint is now due, so that a loop which calls nothing ends too.
void IdleRun::stop() {
  has_stopped_ = true;
  malloc_.stop_watching();
  if (runtime_ != nullptr) runtime_->heap().budget().request_checkpoint();
}

void IdleRun::note(std::optional<Finding> finding, const Expr* call, std::span<const std::uintptr_t> stack) {
  if (!finding || finding_) return;
  stop();
  const BlockHistory history(options_.name, options_.stacks, *std::pmr::get_default_resource());
  finding->moments.push_back(history.moment("seen", "", call, stack));
  finding->notes.emplace_back("in the run with an idle seam");
  finding_ = std::move(finding);
}

void IdleRun::diverge(const std::string& instead) {
  const bool expected_more = next_entry_ < log_.entries.size();
  note(make_finding(
           FindingKind::diverged, "fast-path",
           fmt::format("the budget's slow path gives {}, but its fast path gives {}",
                       expected_more ? log_.entries[next_entry_].event.describe() : "nothing more", instead)),
       runtime_ != nullptr ? runtime_->current_call() : nullptr);
}

const BudgetLog::Entry* IdleRun::compare(const BudgetEvent& event) {
  ++progress_;
  if (has_stopped_) return nullptr;
  const BudgetLog::Entry* entry = next_entry_ < log_.entries.size() ? &log_.entries[next_entry_] : nullptr;
  if (entry != nullptr && entry->event == event && entry->native_calls == native_calls_) {
    ++next_entry_;
    return entry;
  }
  diverge(event.describe());
  return nullptr;
}

void IdleRun::collected(Collection collection) {
  Heap& heap = runtime_->heap();
  const BudgetLog::Entry* entry = compare(BudgetEvent::of(collection, heap.budget().used()));
  if (entry != nullptr && entry->empties_pages && std::has_single_bit(++emptyings_))
    note(check_spare_pages(heap, *own_pages_), runtime_->current_call());
}

void IdleRun::step_began(bool is_native_call) {
  ++progress_;
  if (is_native_call && !has_stopped_) {
    const bool is_late =
        next_entry_ < log_.entries.size() && log_.entries[next_entry_].native_calls <= native_calls_;
    if (is_late || ++native_calls_ > log_.native_calls)
      diverge(fmt::format("another call, with {} bytes in use", runtime_->heap().budget().used()));
  }
  if (malloc_.overrun() || (log_.is_cut && native_calls_ == log_.native_calls)) stop();
  if (has_stopped_) throw StepLimit();
}

}  // namespace coalmine
