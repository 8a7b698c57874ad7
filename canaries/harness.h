// The seam for one run of one executor: it injects what the schedule says, and passes each event to the
// oracles. The first finding ends the run.
#pragma once

#include <array>
#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include "canaries/budget_log.h"
#include "canaries/budget_oracle.h"
#include "canaries/canary.h"
#include "canaries/census.h"
#include "canaries/finalizer_oracle.h"
#include "canaries/holder_search.h"
#include "canaries/store_model.h"
#include "canaries/transcript.h"
#include "canaries/verify.h"
#include "canaries/weak_oracle.h"
#include "findings/schedule.h"

namespace coalmine {

struct HarnessRun {
  Outcome outcome;
  std::optional<Finding> finding;
  EvidenceTally tally;
  Transcript transcript;
  BudgetLog log;             // cut at the first injection
  bool reached_aim = false;  // of a schedule that aims at one consult
  bool rationed = false;     // injection was thinned out, to stay within the budget of work
};

class Harness final : public Seam, public CanaryLedger, private HostLoop {
 public:
  // The header and the options must outlive it.
  Harness(const Header& header, Schedule schedule, const VerifyOptions& options);
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;

  HarnessRun run(const Program& program, ExecutorKind executor);

  // For a sanitizer's report or a watchdog, which arrive from outside.
  static Harness* running() { return running_; }
  std::uint64_t progress() const { return steps_ + marks_; }
  std::size_t ceiling() const { return runtime_options_.heap.ceiling; }
  const HarnessRun& so_far() const { return run_; }
  // The run's finding, if it has one. To name who held a swept value, this replays the run.
  std::optional<Finding> finding() const;
  // The finding, if the address in AddressSanitizer's report lies in a swept block.
  std::optional<Finding> explain_access(std::uintptr_t address, std::span<const std::uintptr_t> stack) const;
  Moment now(std::string role, std::span<const std::uintptr_t> stack) const {
    return history_.now(runtime_, std::move(role), stack);
  }

 private:
  bool consult(const Request& request) override;
  void granted(const Request& request) override;
  void refused(const Refusal& refusal) override;
  void released() override;
  void collecting(Collection collection) override;
  std::uint32_t marked(Collection collection) override;
  void collected(Collection collection) override;
  void stack_growing(std::size_t bytes, std::size_t largest_stack) override;
  void handle_changed(const Cell* wrapper, HandleEvent event) override;
  void entry_ended(bool by_uncatchable_error) override;
  void guest_safe_point_passed() override;
  void low_memory_notice_ended() override;
  void tearing_down() override;
  void torn_down(Leftovers leftovers) override;
  void born(Block& block) override;
  void weak_reference_born(const WeakReference& reference) override { weak_references_.born(reference); }
  void used_after_sweep(const Block& block, Use use) override;
  void step_began(bool is_native_call) override;
  void guest_ran() override;
  void scanned(std::size_t bytes) override;
  void safe_point(std::size_t still_pinned, std::size_t named) override;
  void stored(const Cell& owner, Value key, Value value) override;
  void resized(const Cell& array, std::size_t length) override;
  void external_bytes_changing(ExternalChange change) override;
  void warn(std::string_view) override {}

  // Keeps the first finding. `enforce` also ends the run, and so is for events that may throw.
  void note(std::optional<Finding> finding);
  void enforce(std::optional<Finding> finding = std::nullopt);

  Finding with_holder(Finding finding, const LostBlock& lost) const;
  void note_lost(Finding finding, const Block& block, Use use);
  void end_replay();

  void spend_step();
  Injection decide(const Request& request);
  void inject(Scope scope);
  void end_consult();
  void log_collection(Collection collection);
  std::span<Block* const> check_live_heap();
  void transcribe(std::string_view line);

  static inline thread_local Harness* running_ = nullptr;

  const Header& header_;
  const VerifyOptions& options_;
  Schedule schedule_;
  RuntimeOptions runtime_options_;
  Runtime* runtime_ = nullptr;
  Heap* heap_ = nullptr;
  const Program* program_ = nullptr;
  ExecutorKind executor_ = ExecutorKind::tree;
  std::uintptr_t base_frame_ = 0;  // of `run`
  HarnessRun run_;
  std::optional<LostBlock> lost_;       // what the finding is about, until its holder is named
  std::optional<HolderSearch> search_;  // in the replay that does so

  // The oracles' memory. A sanitizer's malloc is slow, and most runs need no more than this.
  std::array<std::byte, 32 << 10> first_memory_;
  std::pmr::monotonic_buffer_resource memory_{first_memory_.data(), first_memory_.size()};
  BlockHistory history_;
  Census census_{memory_};
  BudgetOracle budget_;
  StoreModel stores_{memory_};
  FinalizerOracle finalizers_{memory_};
  WeakOracle weak_references_{memory_};

  std::pmr::vector<std::uint64_t> hits_;  // by site
  ConsultRecord record_;
  std::uint64_t max_steps_;
  std::uint64_t steps_ = 0;
  std::uint64_t marks_ = 0;
  std::size_t scanned_ = 0;          // bytes that do not yet add up to a step
  std::size_t peak_held_bytes_ = 0;  // since a collection last emptied many pages
  bool control_swept_ = false;
  bool in_collection_ = false;
  bool doomed_ = false;  // an uncatchable error is on its way out of the current entry
};

}  // namespace coalmine
