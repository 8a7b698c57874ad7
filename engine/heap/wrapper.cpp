#include "engine/heap/wrapper.h"

#include <fmt/core.h>

#include <array>
#include <memory>

namespace coalmine {
namespace {

const ConsultSite wrapper_site{"wrapper"};
const ConsultSite handle_site{"native-handle"};
const ConsultSite half_site{"native-half"};
const ConsultSite link_site{"native-link"};

}  // namespace

NativeHalf::NativeHalf(Heap& heap) : external(heap), links_(ChargedAllocator<NativeHalf*>(heap, link_site)) {}

void NativeHalf::link(NativeHalf& other) {
  links_.push_back(&other);
  ++other.incoming_links_;
}

void NativeHalf::release_links() {
  for (NativeHalf* other : links_) --other->incoming_links_;
  links_ = ChargedVector<NativeHalf*>(links_.get_allocator());
}

Wrapper::Reservation::Reservation(Heap& heap, std::size_t half_bytes, std::size_t half_alignment)
    : heap_(heap), external_(heap) {
  auto& wrapper = heap.make<Wrapper>(wrapper_site);
  std::size_t room = half_bytes + half_alignment - NativeBlocks::alignment;
  const std::size_t bytes = sizeof(FinalizerHandle) + room;
  handle_ = new (heap.native_blocks().allocate(Path::charge, handle_site, bytes)) FinalizerHandle{&wrapper};
  handle_->block_bytes = NativeBlocks::counted_bytes(bytes);
  place_ = handle_ + 1;
  std::align(half_alignment, half_bytes, place_, room);
}

void Wrapper::Reservation::charge(std::size_t external_bytes) { external_.add(half_site, external_bytes); }

Wrapper& Wrapper::Reservation::join(NativeHalf& half) {
  FinalizerHandle& handle = *std::exchange(handle_, nullptr);
  handle.half = handle.wrapper->half_ = &half;
  half.handle_ = &handle;
  half.external.absorb(external_);
  heap_.finalizers().arm(handle);
  return *handle.wrapper;
}

NativeHalf* Wrapper::half(Heap& heap, std::source_location where) {
  if (half_ != nullptr) return half_;
  const bool throws = heap.finalizers().options().husks_throw;
  if (std::exchange(husk_reported_, true) && !throws) return nullptr;

  constexpr std::array causes{"was never made", "was released by its finalizer", "was disposed of by hand",
                              "was released at teardown"};
  const std::string_view function = heap.running_function ? heap.running_function() : "";
  const std::string message =
      fmt::format("a husk was touched {}{}at {}:{}: its native half {}", function.empty() ? "" : "in ",
                  function.empty() ? "" : fmt::format("{} ", function), where.file_name(), where.line(),
                  causes.at(static_cast<std::size_t>(disposal_)));
  if (throws) throw TypeError(message);
  heap.finalizers().host().warn(message);
  return nullptr;
}

WeakReference::WeakReference(Value target) : target_(target) {
  target.expect_live(Use::stored);
  if (Seam* seam = checked_build ? Block::of(this).heap->seam() : nullptr) seam->weak_reference_born(*this);
}

}  // namespace coalmine
