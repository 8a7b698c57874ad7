#include "canaries/harness.h"

#include <fmt/core.h>
#include <sanitizer/asan_interface.h>

#include "canaries/nursery_oracle.h"
#include "canaries/spare_page_oracle.h"
#include "engine/values/display.h"

// A place for a debugger to stop.
extern "C" [[gnu::noinline]] void coalmine_injecting() { asm volatile(""); }

namespace coalmine {
namespace {

// Work is counted, never timed. A collection costs a mark for each 32 live bytes, and a few to start.
constexpr std::uint64_t marks_per_step = 16;
constexpr std::uint64_t marks_per_collection = 32;
constexpr std::uint64_t steps_per_refusal = 4;  // unwinding is slow
constexpr std::size_t bytes_per_step = 1024;

// Of empty pages. To ask the kernel about them takes as long as a few scenarios.
constexpr std::size_t worth_measuring_bytes = 64 << 10;

struct ControlCanary : CellWithDestructor {
  static constexpr std::string_view type_name = "control";
  explicit ControlCanary(bool& flag) : swept(flag) { swept = false; }
  ~ControlCanary() { swept = true; }
  bool& swept;
};

const std::vector<std::uint64_t>& site_ids() {
  static const auto ids = [] {
    std::vector<std::uint64_t> all;
    for (const ConsultSite* site : ConsultSite::all()) all.push_back(Schedule::site_id(site->name()));
    return all;
  }();
  return ids;
}

Finding guest_survived_refusal() {
  return make_finding(FindingKind::caught_refusal, "gate", "guest code went on after the gate's refusal");
}

}  // namespace

Harness::Harness(const Header& header, Schedule schedule, const VerifyOptions& options)
    : header_(header),
      options_(options),
      schedule_(std::move(schedule)),
      runtime_options_(options_for(header)),
      history_(options.name, options.stacks, memory_),
      budget_(runtime_options_.heap),
      hits_(ConsultSite::all().size(), &memory_),
      max_steps_(std::min(header.steps.value_or(default_steps), UINT64_MAX / marks_per_step)) {
  runtime_options_.heap.seam = this;
  runtime_options_.heap.pages = options.pages;
  runtime_options_.heap.finalizers.host = this;
  runtime_options_.output = [this](std::string_view line) { transcribe(line); };
}

HarnessRun Harness::run(const Program& program, ExecutorKind executor) {
  Harness* const outer = std::exchange(running_, this);
  program_ = &program;
  executor_ = executor;
  base_frame_ = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (options_.observer != nullptr) options_.observer->run_began(executor);
  {
    Runtime runtime(program, runtime_options_);
    runtime_ = &runtime;
    heap_ = &runtime.heap();
    if (search_) search_->begin(runtime, base_frame_);
    run_.outcome = runtime.run(executor);
    run_.log.add(BudgetEvent::of(run_.outcome.ending, heap_->budget().used()));
    note(budget_.check_counter(runtime));
    if (!run_.finding) check_live_heap();
    // The transcript reads the globals, which is a use like any other.
    for (const Value global : std::span(runtime.globals(), program.globals().size())) {
      if (global.is_cell() && Block::of(global.address()).swept)
        used_after_sweep(Block::of(global.address()), Use::read);
    }
    if (run_.finding || run_.outcome.ending == Ending::stopped) run_.transcript.cut();
    transcribe(run_.outcome.ending == Ending::completes ? "(completes)" : run_.outcome.message);
    for (std::size_t i = 0; i < program.globals().size() && !run_.transcript.is_cut(); ++i) {
      transcribe(program.globals()[i] + " = " + display(runtime.globals()[i]));
    }
    run_.transcript.cut();
  }
  if (lost_) run_.finding = finding();
  running_ = outer;
  return std::move(run_);
}

std::optional<Finding> Harness::finding() const {
  return run_.finding && lost_ ? with_holder(*run_.finding, *lost_) : run_.finding;
}

Finding Harness::with_holder(Finding finding, const LostBlock& lost) const {
  const auto search = [&](PagePool& pages) {
    const VerifyOptions unobserved{.pages = &pages};
    Harness replay(header_, schedule_, unobserved);
    replay.search_.emplace(lost, replay.history_);
    replay.run(*program_, executor_);
    return replay.search_->holder();
  };
  PagePool pages;
  PagePool other_pages;
  const Holder holder = search(pages);
  // A global may have kept the same address from an earlier run, but cannot have kept two.
  name_holder(finding, holder.outlasts_runs ? search(other_pages) : holder);
  return finding;
}

void Harness::note_lost(Finding finding, const Block& block, Use use) {
  note(std::move(finding));
  // A replay that gets this far has left the path of the run, and a store's old block was never collected.
  if (search_ || (block.swept && block.death == 0)) return;
  lost_.emplace(*runtime_, history_, block, use, capture_call_stack(base_frame_));
}

// Nothing is swept, so that nothing is stale while the runtime is torn down.
void Harness::end_replay() {
  Tracer marker;
  for (const Block* block : heap_->guard().blocks()) marker.visit_store(block->body());
  run_.finding.emplace();
}

void Harness::transcribe(std::string_view line) {
  steps_ += line.size() / 256;
  if (!runtime_->is_timing_dependent()) run_.transcript.add(line);
}

void Harness::note(std::optional<Finding> finding) {
  if (!finding || run_.finding) return;
  if (finding->moments.empty()) {
    finding->moments.push_back(history_.now(runtime_, "seen"));
    if (record_.consult.request.site != nullptr) finding->consult = record_.consult.id();
  }
  run_.finding = std::move(finding);
}

void Harness::enforce(std::optional<Finding> finding) {
  if (finding) note(std::move(finding));
  if (run_.finding) throw IntegrityFault();
}

void Harness::spend_step() {
  if (doomed_) note(guest_survived_refusal());
  if (run_.finding) throw IntegrityFault();
  if (++steps_ <= max_steps_ && marks_ <= max_steps_ * marks_per_step) return;
  run_.transcript.cut();
  run_.log.is_cut = true;
  throw StepLimit();
}

// ---- Consults

bool Harness::consult(const Request& request) {
  spend_step();
  enforce(budget_.check_counter(*runtime_));
  ++run_.tally.consults;
  if (search_) search_->consulting();
  const Expr* call = runtime_->current_call();
  record_ = {
      {request, ++hits_[request.site->index()]}, call != nullptr ? call->line : 0, heap_->budget().used()};
  budget_.consult_began(*heap_, request);

  const Injection injection = decide(request);
  if (injection != Injection::none) coalmine_injecting();
  if (injection == Injection::young || injection == Injection::both) inject(Scope::young);
  if (injection == Injection::full || injection == Injection::both) inject(Scope::full);
  return injection == Injection::refusal;
}

Injection Harness::decide(const Request& request) {
  const std::uint64_t site = site_ids()[request.site->index()];
  const Injection injection = schedule_.decide(site, record_.consult.hit);
  if (injection == Injection::none) return injection;
  run_.reached_aim = run_.log.is_cut = true;
  if (schedule_.aims_at_one_consult() || marks_ < max_steps_ * marks_per_step / 2) return injection;
  // Half the budget has gone on collections. Thinning them out lets a long loop reach its rare sites.
  static const Schedule novel(Schedule::Kind::novel);
  run_.rationed = true;
  return novel.decide(site, record_.consult.hit) != Injection::none ? injection : Injection::none;
}

void Harness::inject(Scope scope) {
  const std::uint64_t controls_before = run_.tally.controls_swept;
  heap_->collect({scope, Cause::injected});
  if (run_.tally.controls_swept == controls_before) {
    enforce(make_finding(FindingKind::vacuous_collection, "injected", "an injected collection never began"));
  }
  ++run_.tally.injected;
}

void Harness::end_consult() {
  record_.used_after = heap_->budget().used();
  if (options_.observer != nullptr) options_.observer->consulted(record_);
  record_.consult.request.site = nullptr;
}

void Harness::granted(const Request& request) {
  note(budget_.granted(*heap_));
  if (request.needs_block) steps_ += request.bytes / bytes_per_step;
  end_consult();
  enforce();
}

void Harness::refused(const Refusal& refusal) {
  ++run_.tally.refusals.at(static_cast<std::size_t>(refusal.reason));
  run_.transcript.cut();
  run_.log.add(BudgetEvent::of(refusal));
  if (refusal.reason == Reason::reentrant && heap_->is_collecting()) return;
  steps_ += steps_per_refusal;
  // A guest may retry a cheap refusal without end, so that one must stay cheap here too.
  const bool walk = budget_.ran_last_resort() || refusal.path == Path::gate;
  const std::span<Block* const> live = walk ? check_live_heap() : std::span<Block* const>();
  if (refusal.reason != Reason::injected) note(budget_.refused(*heap_, refusal, live));
  if (const NativeCall* call = history_.running_native_call(*runtime_);
      call != nullptr && budget_.ran_last_resort())
    note(check_pinned_garbage(*heap_, *call, live));
  run_.tally.refusals_checked += budget_.ran_last_resort() ? 1 : 0;
  record_.refusal = refusal.reason;
  end_consult();
  doomed_ = refusal.path == Path::gate;
  enforce();
}

void Harness::released() { budget_.model.released(heap_->budget().used()); }

void Harness::external_bytes_changing(ExternalChange change) {
  budget_.external_bytes_changing(*runtime_, change);
}

void Harness::stack_growing(std::size_t bytes, std::size_t largest_stack) {
  ++run_.tally.stack_growths;
  note(BudgetOracle::stack_growing(*heap_, bytes, largest_stack));
}

// ---- Collections

void Harness::collecting(Collection collection) {
  if (record_.consult.request.site == nullptr) spend_step();
  if (heap_->collection_is_forbidden()) {
    note(make_finding(FindingKind::forbidden_collection, name_of(collection.cause),
                      "a collection ran inside a no-collection scope"));
  }
  enforce(budget_.collecting(*heap_, collection));
  peak_held_bytes_ = std::max(peak_held_bytes_, heap_->space().held_bytes());
  heap_->drop_control<ControlCanary>(control_swept_);
  in_flight = frame_only = false;
  in_collection_ = true;
}

std::uint32_t Harness::marked(Collection collection) {
  const std::uint32_t death = history_.note_collection(*runtime_, collection, record_.consult);
  if (search_ && search_->concludes_at(death, collection.scope)) {
    end_replay();
  } else if (collection.scope == Scope::full) {
    note(finalizers_.check_queued(*heap_, census_));
  } else {
    for (const Block* block : census_.take(*heap_)) {
      if (!is_marked(block->body()) && !run_.finding)
        note_lost(history_.missed_by_young_collection(*block), *block, Use::traced);
    }
  }
  note(weak_references_.check());
  return death;
}

void Harness::log_collection(Collection collection) {
  const std::size_t held = heap_->space().held_bytes();
  const bool empties_pages = peak_held_bytes_ > held + room_for_spare_pages(*heap_) + worth_measuring_bytes;
  if (empties_pages) peak_held_bytes_ = held;
  run_.log.add(BudgetEvent::of(collection, heap_->budget().used()), empties_pages);
}

void Harness::collected(Collection collection) {
  in_collection_ = false;
  if (!control_swept_) {
    note(make_finding(FindingKind::vacuous_collection, name_of(collection.cause),
                      "a collection left its control canary alive"));
  }
  enforce();
  log_collection(collection);
  EvidenceTally& tally = run_.tally;
  ++tally.controls_swept;
  tally.in_flight += in_flight ? 1 : 0;
  tally.frame_only += frame_only ? 1 : 0;
  tally.forced += collection.cause == Cause::last_resort ? 1 : 0;
  tally.swept = heap_->guard().blocks_swept();
  marks_ += marks_per_collection + heap_->guard().live_bytes() / 32 + runtime_->thread().records.size();
  budget_.model.collected(heap_->budget().used());
  stores_.forget_swept(heap_->guard());
  if (collection.cause == Cause::low_memory && !heap_->finalizers().is_draining())
    finalizers_.low_memory_collected();

  const bool alone = record_.consult.request.site == nullptr;
  if (alone) record_ = {.line = runtime_->current_call() != nullptr ? runtime_->current_call()->line : 0};
  record_.causes |= 1U << static_cast<unsigned>(collection.cause);
  record_.in_flight |= in_flight;
  record_.frame_only |= frame_only;
  if (alone) end_consult();
}

std::span<Block* const> Harness::check_live_heap() {
  const std::span<Block* const> live = census_.take(*heap_);
  if (census_.stale() != nullptr) used_after_sweep(*census_.stale(), Use::traced);
  // Past the budget, the model is no longer kept up.
  for (std::size_t i = 0; i < live.size() && !run_.finding && steps_ / 2 <= max_steps_; ++i)
    note(stores_.check(*live[i]));
  return live;
}

// ---- Values

void Harness::born(Block& block) {
  block.birth = history_.note_place(*runtime_);
  if (search_) search_->born(block);
}

void Harness::used_after_sweep(const Block& block, Use use) {
  if (!run_.finding) note_lost(history_.stale_use(*runtime_, block, use), block, use);
}

std::optional<Finding> Harness::explain_access(std::uintptr_t address,
                                               std::span<const std::uintptr_t> stack) const {
  if (runtime_ == nullptr || run_.finding) return std::nullopt;
  for (const Block* block : heap_->guard().blocks()) {
    if (block->swept && address - reinterpret_cast<std::uintptr_t>(block->body()) < block->bytes) {
      Finding finding = history_.stale_use(*runtime_, *block, Use::read, stack);
      if (search_ || block->death == 0) return finding;
      CallStack calls =
          call_stack_from(reinterpret_cast<std::uintptr_t>(__asan_get_report_pc()) - 1,
                          reinterpret_cast<std::uintptr_t>(__asan_get_report_bp()), base_frame_);
      return with_holder(std::move(finding), {*runtime_, history_, *block, Use::read, std::move(calls)});
    }
  }
  return std::nullopt;
}

void Harness::stored(const Cell& owner, Value key, Value value) {
  if (++steps_ / 2 <= max_steps_) steps_ += stores_.stored(owner, key, value) / bytes_per_step;
}

void Harness::resized(const Cell& array, std::size_t length) {
  if (steps_ / 2 <= max_steps_) steps_ += stores_.resized(array, length) / bytes_per_step;
}

void Harness::scanned(std::size_t bytes) {
  scanned_ += bytes;
  if (scanned_ < bytes_per_step) return;
  steps_ += std::exchange(scanned_, 0) / bytes_per_step - 1;
  spend_step();
}

void Harness::safe_point(std::size_t still_pinned, std::size_t named) {
  if (still_pinned <= named) return;
  enforce(make_finding(FindingKind::accounting, "safe-point",
                       fmt::format("a safe point that named {} values left {} pinned", named, still_pinned)));
}

// ---- Guest code

void Harness::step_began(bool is_native_call) {
  if (is_native_call) run_.log.call_began();
  spend_step();
  history_.note_step(*runtime_, is_native_call);
  if (search_) search_->step_began();
}

void Harness::guest_ran() {
  budget_.model.guest_ran();
  if (doomed_) note(guest_survived_refusal());
}

void Harness::entry_ended(bool by_uncatchable_error) {
  if (std::exchange(doomed_, false) && !by_uncatchable_error) note(guest_survived_refusal());
}

// ---- Finalizers and teardown

void Harness::handle_changed(const Cell* wrapper, HandleEvent event) {
  // A native finalizer is an entry of its own too, and the drain keeps its refusal from the next.
  if (event != HandleEvent::queued && heap_->finalizers().is_between_finalizers()) doomed_ = false;
  run_.tally.finalizers += event == HandleEvent::running ? 1 : 0;
  steps_ += event == HandleEvent::running ? 1 : 0;
  const bool guest_code_allowed = record_.consult.request.site == nullptr && !in_collection_;
  note(finalizers_.handle_changed(*heap_, wrapper, event, guest_code_allowed));
}

void Harness::guest_safe_point_passed() {
  // A finalizer at this safe point may have run up new debt.
  if (run_.tally.finalizers == 0) enforce(BudgetOracle::checkpoint_passed(*runtime_));
  const Finalizers& finalizers = heap_->finalizers();
  if (finalizers.is_draining() || !runtime_->native_stack().has_room_to_spare()) return;
  enforce(finalizers_.chance_to_drain(finalizers.options().interrupt_at));
}

void Harness::low_memory_notice_ended() {
  if (!heap_->finalizers().is_draining()) enforce(finalizers_.low_memory_notice_ended());
}

void Harness::tearing_down() { finalizers_.tearing_down(); }

void Harness::torn_down(Leftovers leftovers) {
  std::optional<Finding> miscount = budget_.check_external_bytes(*runtime_);
  runtime_ = nullptr;
  note(finalizers_.torn_down());
  note(std::move(miscount));
  if (leftovers.roots > 0) {
    note(make_finding(FindingKind::accounting, "roots-after-teardown",
                      "values are still rooted after teardown"));
  } else if (leftovers.charged_bytes > 0) {
    note(make_finding(FindingKind::accounting, "charged-after-teardown",
                      fmt::format("{} bytes are still charged after teardown", leftovers.charged_bytes)));
  } else if (leftovers.native_blocks > 0) {
    note(make_finding(FindingKind::accounting, "native-blocks-after-teardown",
                      "scratch space or a charged container was never freed"));
  }
}

}  // namespace coalmine
