// A run with the seam idle, which takes the fast paths that ship. It must collect and refuse exactly as the
// armed run did. With no model beside it, it is also the run in which the process's own memory is measured.
#pragma once

#include <cstdint>
#include <optional>

#include "canaries/budget_log.h"
#include "canaries/malloc_oracle.h"
#include "canaries/verify.h"

namespace coalmine {

class IdleRun final : private Seam, private HostLoop {
 public:
  // The finding, if there is one. The log is of the same program in the same executor.
  static std::optional<Finding> repeat(const BudgetLog& log, const Program& program, const Header& header,
                                       ExecutorKind executor, const VerifyOptions& options);
  // For a watchdog: it changes for as long as this thread's idle run gets anywhere.
  static std::uint64_t progress() { return progress_; }

 private:
  IdleRun(const BudgetLog& log, const VerifyOptions& options, MallocOracle::Blame blame)
      : log_(log), options_(options), malloc_(blame, options.stacks) {}
  void run(const Program& program, const Header& header, ExecutorKind executor);

  bool is_armed() const override { return false; }
  void refused(const Refusal& refusal) override { compare(BudgetEvent::of(refusal)); }
  void collected(Collection collection) override;
  void step_began(bool is_native_call) override;
  void born(Block&) override { ++progress_; }
  void scanned(std::size_t) override { ++progress_; }
  void torn_down(Leftovers) override { runtime_ = nullptr; }
  void warn(std::string_view) override {}

  // Returns the entry that the event matches, if any does.
  const BudgetLog::Entry* compare(const BudgetEvent& event);
  void diverge(const std::string& instead);
  void note(std::optional<Finding> finding, const Expr* call, std::span<const std::uintptr_t> stack = {});
  void stop();

  static inline thread_local std::uint64_t progress_ = 0;

  const BudgetLog& log_;
  const VerifyOptions& options_;
  MallocOracle malloc_;
  std::optional<PagePool> own_pages_;
  Runtime* runtime_ = nullptr;
  std::optional<Finding> finding_;
  std::size_t next_entry_ = 0;
  std::uint64_t native_calls_ = 0;
  std::uint64_t emptyings_ = 0;
  bool has_stopped_ = false;
};

}  // namespace coalmine
