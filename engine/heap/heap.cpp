#include "engine/heap/heap.h"

#include <stdexcept>

#include "engine/heap/mapped_memory.h"
#include "engine/heap/roots.h"

namespace coalmine {
namespace {

const ConsultSite root_lists_site{"root-lists"};
const RootSite nursery_root{"nursery"};

bool goes_uncounted(std::size_t real_bytes) {
  return real_bytes <= 128 && planted(Fault::small_stores_uncounted);
}

}  // namespace

void report_load(const Block& block) noexcept {
  if (auto* watcher = block.swept ? nullptr : block.heap->watcher()) watcher->used(Use::read);
}

void report_use(const Block& block, Use use) {
  if (auto* watcher = block.swept ? nullptr : block.heap->watcher()) return watcher->used(use);
  if (Seam* seam = block.heap->seam()) seam->used_after_sweep(block, use);
  throw IntegrityFault();
}

Heap::Heap(const HeapOptions& options)
    : seam_(options.seam),
      budget_(*this, options.ceiling, options.automatic),
      pages_(options.pages != nullptr ? *options.pages : own_pages_),
      space_(*this, pages_, options.ceiling),
      guard_(pages_),
      finalizers_(*this, options.finalizers) {
  if (options.ceiling > max_ceiling) throw std::invalid_argument("the ceiling is larger than 16 GiB");
}

Heap::~Heap() {
  finalizers_.tear_down();
  root_lists_charge_.release();
  collecting_ = true;
  budget_.collection_began();
  space_.clear_marks();
  run_destructors(std::exchange(old_destructible_, nullptr));
  run_destructors(young_destructible_);
  if (seam_ != nullptr)
    seam_->torn_down(
        {budget_.external_bytes(), native_blocks_.count(), frames_.size() + (sources_ != nullptr ? 1 : 0)});
}

void* Heap::allocate_slowly(Path path, const ConsultSite& site, std::size_t bytes) {
  if (budget_.root_lists_are_unpaid() && path == Path::charge) pay_for_root_lists();
  const std::size_t real = real_size(bytes);
  if (!budget_.fits_at_once(real) || !space_.can_place(real)) budget_.consult({path, &site, real, true});
  void* slot = space_.place(size_class_of(bytes), real);
  budget_.add_block(real);
  if (freed_native_bytes_ > 0) return_spare_memory();
  return guarded(slot, bytes);
}

void* Heap::allocate_store(const ConsultSite& site, Cell& owner, std::size_t bytes) {
  Value(owner).expect_live(Use::read);
  void* block = allocate(Path::gate, site, bytes);
  if (goes_uncounted(real_size(bytes))) budget_.release_block(real_size(bytes));
  Value(owner).expect_live(Use::pending_owner);
  remember_if_old(owner);
  return block;
}

std::size_t Heap::free_block(void* block) {
  const std::size_t real = space_.release(const_cast<void*>(slot_of(block)));
  if constexpr (checked_build) guard_.retire(Block::of(block));
  return real;
}

void Heap::release_store(void* block) {
  if (block == nullptr) return;
  if (const std::size_t real = free_block(block); !goes_uncounted(real)) budget_.release_block(real);
}

std::size_t Heap::shrink_root_lists() {
  nursery_.shrink();
  frames_.shrink();
  if (root_lists_paid() > root_lists_due()) root_lists_charge_.release(root_lists_paid() - root_lists_due());
  return root_lists_due() - root_lists_paid();
}

void Heap::pay_for_root_lists() {
  if (const std::size_t unpaid = shrink_root_lists(); unpaid > 0)
    root_lists_charge_.add(root_lists_site, unpaid);
  budget_.set_root_lists_unpaid(false);
}

std::size_t Heap::resident_room() const {
  return budget_.ceiling() - std::min(space_.held_bytes() + budget_.external_bytes(), budget_.ceiling());
}

void Heap::return_spare_memory() {
  // Pages that will soon be wanted again are not worth a trip to the system.
  const std::size_t room = resident_room();
  pages_.trim(std::min(room, std::max(4 * budget_.allowance(), budget_.used())));
  // A trim of malloc walks the free memory of the whole process, so it waits until it matters.
  const bool worth_a_trim = freed_native_bytes_ > (32 << 10) + budget_.ceiling() / 256;
  if (worth_a_trim && freed_native_bytes_ + pages_.spare().size() * Page::bytes > room) {
    freed_native_bytes_ = 0;
    trim_malloc();
  }
}

void Heap::trace_roots(Tracer& tracer, RootRank rank) {
  tracer.rank = rank;
  if (rank == RootRank::lasting) native_blocks_.trace(tracer);
  for (const RootSource* source = sources_; source != nullptr; source = source->next_) {
    if (source->rank_ == rank) source->trace(tracer);
  }
  if (rank == RootRank::nursery) tracer.visit_root(nursery_root, nursery_.values());
  if (rank == RootRank::frame) tracer.visit(frames_.values());
  tracer.finish_marking();
}

void Heap::mark(Collection collection) {
  const bool full = collection.scope == Scope::full;
  if (full) {
    space_.clear_marks();
    tracer_.forget_remembered();
  }
  tracer_.rank = RootRank::lasting;
  finalizers_.trace_strong_handles(tracer_, collection.scope);
  trace_roots(tracer_, RootRank::lasting);
  if (full && planted(Fault::held_wrapper_queued)) finalizers_.queue_dead_handles(tracer_);

  const bool weigh_nursery = collection.cause == Cause::last_resort && !nursery_.empty();
  const std::size_t without_nursery = weigh_nursery ? space_.marked_bytes() : 0;
  trace_roots(tracer_, RootRank::nursery);
  pinned_bytes_ = weigh_nursery ? space_.marked_bytes() - without_nursery : 0;
  trace_roots(tracer_, RootRank::frame);

  tracer_.rank = RootRank::lasting;
  if (planted(Fault::weak_cleared_early)) clear_weak_fields();
  if (full) finalizers_.queue_dead_handles(tracer_);
  clear_weak_fields();
}

void Heap::clear_weak_fields() {
  tracer_.clear_weak_fields([this] {
    for (const RootSource* source = sources_; source != nullptr; source = source->next_)
      source->trace(tracer_);
  });
}

void Heap::run_destructors(CellWithDestructor* list) {
  while (list != nullptr) {
    CellWithDestructor& cell = *std::exchange(list, list->next_);
    if (is_marked(&cell)) {
      cell.next_ = std::exchange(old_destructible_, &cell);
    } else {
      cell.type().destroy(cell);
    }
  }
}

void Heap::collect(Collection collection) {
  if (collecting_) return;
  const bool full = collection.scope == Scope::full;
  if (seam_ != nullptr) seam_->collecting(collection);

  if (collection.cause != Cause::injected || !planted(Fault::injection_does_nothing)) {
    collecting_ = true;
    budget_.collection_began();
    for (RootSource* source = sources_; full && source != nullptr; source = source->next_) source->shed();
    // Far from the ceiling, a list that was long is left so: it is likely to be long again.
    if (full && collection.cause != Cause::threshold) shrink_root_lists();
    mark(collection);
    const std::uint32_t death = seam_ != nullptr ? seam_->marked(collection) : 0;
    if (full) run_destructors(std::exchange(old_destructible_, nullptr));
    run_destructors(std::exchange(young_destructible_, nullptr));
    if constexpr (checked_build) {
      if (tracer_.stale != nullptr && seam_ != nullptr) seam_->used_after_sweep(*tracer_.stale, Use::traced);
      guard_.sweep(full, death);
    }
    space_.sweep(full);
    if (native_blocks_.release_postponed()) space_.sweep(full);  // for the pages that they leave empty
    ++collections_[full ? 1 : 0];
    collecting_ = false;
    budget_.collection_ended(collection, space_.old_bytes());
    return_spare_memory();
    finalizers_.schedule_drain();
  }

  if (std::exchange(tracer_.stale, nullptr) != nullptr) throw IntegrityFault();
  if (seam_ != nullptr) seam_->collected(collection);
}

}  // namespace coalmine
