#include "engine/heap/wrapper.h"

#include <fmt/core.h>

#include <array>

namespace coalmine {
namespace {

const ConsultSite wrapper_site{"wrapper"};
const ConsultSite half_site{"native-half"};
const ConsultSite link_site{"native-link"};

// A handle and its entries in the lists, with the slack of the vectors that hold them.
constexpr std::size_t handle_bytes = 96;
constexpr std::size_t link_bytes = 2 * sizeof(void*);

}  // namespace

void NativeHalf::link(NativeHalf& other) {
  external.add(link_site, link_bytes);
  links_.push_back(&other);
  ++other.incoming_links_;
}

void NativeHalf::release_links() {
  external.release(links_.size() * link_bytes);
  for (NativeHalf* other : std::exchange(links_, {})) --other->incoming_links_;
}

Wrapper& Wrapper::join(Heap& heap, std::unique_ptr<NativeHalf> half, std::size_t bytes) {
  auto& wrapper = heap.make<Wrapper>(wrapper_site);
  half->external.add(half_site, bytes + handle_bytes);
  heap.finalizers().attach(wrapper, std::move(half));
  return wrapper;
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
