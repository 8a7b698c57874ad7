// A precise, non-moving heap under a ceiling. Heaps share nothing, and one thread uses a heap at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <string_view>
#include <utility>

#include "engine/heap/budget.h"
#include "engine/heap/finalizers.h"
#include "engine/heap/native_blocks.h"
#include "engine/heap/space.h"
#include "engine/heap/tracer.h"
#include "engine/heap/value_list.h"

namespace coalmine {

class RootSource;

struct HeapOptions {
  std::size_t ceiling = default_ceiling;
  bool automatic = true;      // false: no threshold or checkpoint collections
  Seam* seam = nullptr;       // sees every consult
  PagePool* pages = nullptr;  // null: a pool of the heap's own
  FinalizerOptions finalizers;
};

class Heap {
 public:
  explicit Heap(const HeapOptions& options = {});
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  // Charges for a cell and puts it in the nursery. It may collect first, so root what you hold, arguments
  // too. The constructor must not allocate. Throws RangeError.
  template <typename T, typename... Args>
  T& make(const ConsultSite& site, Args&&... args) {
    static_assert(sizeof(T) <= max_small_bytes);
    return make_sized<T>(site, sizeof(T), std::forward<Args>(args)...);
  }

  // The same, for a cell that is followed by data of its own.
  template <typename T, typename... Args>
  T& make_sized(const ConsultSite& site, std::size_t bytes, Args&&... args) {
    T& cell = construct<T>(allocate(Path::charge, site, bytes), std::forward<Args>(args)...);
    return *static_cast<T*>(nursery_.push(cell).address());
  }

  // A cell that nothing holds and that counts toward nothing: the next collection must sweep it.
  template <typename T, typename... Args>
  void drop_control(Args&&... args) {
    static_assert(sizeof(T) <= Space::control_bytes);
    construct<T>(guarded(space_.place(Space::control_class, Space::control_bytes), sizeof(T), true),
                 std::forward<Args>(args)...);
  }

  // Passes the gate, and returns an uninitialised block that lives while its owner's trace visits it. Root
  // the owner first, and give it the block before the next consult. Throws MemoryLimitError.
  void* allocate_store(const ConsultSite& site, Cell& owner, std::size_t bytes);
  void release_store(void* block);

  // For a store that has just written a value. Fields of a cell are Members, which do this themselves.
  void stored(Cell& owner, Value key, Value value, bool key_is_new = false) {
    if (value.is_cell() || key_is_new) write_barrier(owner);
    if (checked_build && seam_ != nullptr) seam_->stored(owner, key, value);
  }

  void collect(Collection collection = {});
  // Shows the tracer the roots of one rank.
  void trace_roots(Tracer& tracer, RootRank rank);

  // What the ceiling leaves beyond the pages held and the external bytes. No more empty pages stay resident.
  std::size_t resident_room() const;
  // Gives back empty pages, and what malloc has kept of released charges, if they no longer fit in that room.
  void return_spare_memory();
  void note_native_memory_freed(std::size_t bytes) { freed_native_bytes_ += bytes; }

  Budget& budget() { return budget_; }
  Space& space() { return space_; }
  NativeBlocks& native_blocks() { return native_blocks_; }
  Finalizers& finalizers() { return finalizers_; }
  const Guard& guard() const { return guard_; }
  Seam* seam() const { return seam_; }
  const ValueList& nursery() const { return nursery_; }
  const ValueList& root_frames() const { return frames_; }

  void watch(Block& block, BlockWatcher& watcher) {
    block.reports_uses = true;
    watcher_ = &watcher;
  }
  BlockWatcher* watcher() const { return checked_build ? watcher_ : nullptr; }
  void note_external_change(ExternalChange change = ExternalChange::of_owner) const {
    if (checked_build && seam_ != nullptr) seam_->external_bytes_changing(change);
  }

  bool is_collecting() const { return collecting_; }
  bool collection_is_forbidden() const { return no_collection_scopes_ > 0; }
  std::uint64_t collections(Scope scope) const { return collections_[scope == Scope::full ? 1 : 0]; }
  // What only the nursery held at the last collection that a request forced.
  std::size_t pinned_bytes() const { return pinned_bytes_; }
  // The sum of all Charge objects.
  std::size_t charged_bytes() const { return charged_bytes_; }
  // What the nursery and the root frames are to be charged, and what they have been.
  std::size_t root_lists_due() const { return nursery_.chargeable_bytes() + frames_.chargeable_bytes(); }
  std::size_t root_lists_paid() const { return root_lists_charge_.bytes(); }

  // Names the native function that is running, for refusals.
  std::function<std::string_view()> running_function;

 private:
  friend class Charge;
  friend class Member;
  friend class NativeBlocks;
  friend class NoCollectionScope;
  friend class NurseryScope;
  friend class RootFrame;
  friend class RootSource;

  void* allocate(Path path, const ConsultSite& site, std::size_t bytes) {
    const std::size_t real = real_size(bytes);
    if (budget_.fits_at_once(real)) [[likely]] {
      if (void* slot = space_.bump(size_class_of(bytes), real)) [[likely]] {
        budget_.add_block(real);
        return guarded(slot, bytes);
      }
    }
    return allocate_slowly(path, site, bytes);
  }
  void* allocate_slowly(Path path, const ConsultSite& site, std::size_t bytes);
  // Ahead of the collector. Returns the block's real size, which is the caller's to take off the budget.
  std::size_t free_block(void* block);
  void pay_for_root_lists();
  // Returns what is still to be paid for them.
  std::size_t shrink_root_lists();

  void* guarded(void* slot, std::size_t bytes, bool is_control = false) {
    if constexpr (!checked_build) return slot;
    Block& block = guard_.admit({.heap = this, .slot = slot, .bytes = bytes, .is_control = is_control});
    if (seam_ != nullptr && !is_control) seam_->born(block);
    return block.body();
  }

  template <typename T, typename... Args>
  T& construct(void* body, Args&&... args) {
    static_assert(std::is_base_of_v<Cell, T> && !std::is_polymorphic_v<T> && alignof(T) <= 8);
    static_assert(std::is_trivially_destructible_v<T> != std::is_base_of_v<CellWithDestructor, T>,
                  "derive from CellWithDestructor exactly when the type has a destructor");
    T& cell = *new (body) T(std::forward<Args>(args)...);
    cell.type_ = type_id<T>;
    if constexpr (checked_build) Block::of(body).type = type_id<T>;
    if constexpr (std::is_base_of_v<CellWithDestructor, T>)
      cell.next_ = std::exchange(young_destructible_, &cell);
    return cell;
  }

  void write_barrier(Cell& owner) {
    if (watcher() != nullptr) watcher()->write_barrier_ran(owner);
    if (!planted(Fault::no_write_barrier)) remember_if_old(owner);
  }
  void remember_if_old(Cell& owner) {
    if (!CellList::is_listed(owner) && is_marked(&owner)) tracer_.remember(owner);
  }

  void mark(Collection collection);
  void clear_weak_fields();
  void run_destructors(CellWithDestructor* list);

  Seam* seam_;
  ValueList nursery_{budget_};  // the budget reads these two from the start
  ValueList frames_{budget_};
  Budget budget_;
  PagePool own_pages_;
  PagePool& pages_;
  Space space_;
  Guard guard_;
  NativeBlocks native_blocks_{*this};
  Charge root_lists_charge_{*this};

  RootSource* sources_ = nullptr;
  CellWithDestructor* young_destructible_ = nullptr;
  CellWithDestructor* old_destructible_ = nullptr;
  std::array<std::uint64_t, 2> collections_{};
  std::size_t pinned_bytes_ = 0;
  std::size_t charged_bytes_ = 0;
  std::size_t freed_native_bytes_ = 0;  // since malloc was last trimmed
  unsigned no_collection_scopes_ = 0;
  bool collecting_ = false;
  Finalizers finalizers_;
  BlockWatcher* watcher_ = nullptr;
  Tracer tracer_;
};

// For work that grows with a cell's contents but asks for no memory, which a harness could otherwise neither
// count nor tell from a hang. It never collects, and may throw StepLimit. The plain build compiles it away.
inline void note_scan(const Cell& cell, std::size_t bytes) {
  if (checked_build && Block::of(&cell).heap->seam() != nullptr)
    Block::of(&cell).heap->seam()->scanned(bytes);
}

// States that nothing in this scope collects. The checked build holds it to that.
class NoCollectionScope {
 public:
  explicit NoCollectionScope(Heap& heap) : heap_(heap) { heap_.no_collection_scopes_ += checked_build; }
  NoCollectionScope(const NoCollectionScope&) = delete;
  NoCollectionScope& operator=(const NoCollectionScope&) = delete;
  ~NoCollectionScope() { heap_.no_collection_scopes_ -= checked_build; }

 private:
  Heap& heap_;
};

}  // namespace coalmine
