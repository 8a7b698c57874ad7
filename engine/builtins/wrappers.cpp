// Wrappers, their finalizers, and the host's side of the drain.
#include <algorithm>
#include <deque>

#include "engine/builtins/builtins.h"
#include "engine/heap/wrapper.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

const ConsultSite weak_site{"weak"};
const ConsultSite retain_site{"native-retain"};

// Its finalizer is the closure in the wrapper's data.
class GuestHalf final : public NativeHalf {
 public:
  GuestHalf(Heap& heap, Runtime& runtime) : NativeHalf(heap), runtime_(runtime) {}

  void finalize(Wrapper& wrapper) override {
    runtime_.mark_timing_dependent();
    if (wrapper.data.get().is_nil()) return;
    const Outcome outcome = runtime_.enter(wrapper.data, std::array{Value(wrapper)});
    if (outcome.ending != Ending::completes) {
      runtime_.heap().finalizers().host().warn("a finalizer failed: " + outcome.message);
    }
  }

 private:
  Runtime& runtime_;
};

// The halves that the host retains, oldest first.
struct Retained {
  explicit Retained(Runtime& runtime) : charge(runtime.heap()) {}
  std::deque<NativeHalf*> halves;
  Charge charge;  // for the longest that the list has been
};

Value number(std::size_t count) { return Value::integer(static_cast<std::int64_t>(count)); }

NativeHalf* half_of(Call& call, std::size_t index) { return call.as<Wrapper>(index).half(call.heap); }

Value wrap(Call& call) {
  Wrapper& wrapper = Wrapper::make<GuestHalf>(call.heap, call.natural(0), call.runtime);
  wrapper.data = call[1];
  return wrapper;
}

Value retain(Call& call) {
  NativeHalf* half = half_of(call, 0);
  if (half == nullptr) return call[0];
  auto& retained = call.runtime.state<Retained>();
  if (retained.charge.bytes() == retained.halves.size() * sizeof(void*))
    retained.charge.add(retain_site, sizeof(void*));
  retained.halves.push_back(half);
  half->retain();
  return call[0];
}

Value release(Call& call) {
  auto& halves = call.runtime.state<Retained>().halves;
  const auto found =
      call.size() == 0 ? halves.begin() : std::find(halves.begin(), halves.end(), half_of(call, 0));
  if (call.size() > 0) note_scan(call.as<Wrapper>(0), (found - halves.begin()) * sizeof(void*));
  if (found == halves.end()) return {};
  (*found)->release();
  halves.erase(found);
  return {};
}

template <typename Halves>
Value wrapper_among(const Halves& halves, std::size_t index) {
  return index < halves.size() ? Value(halves[index]->wrapper()) : Value();
}

Value link(Call& call) {
  NativeHalf* from = half_of(call, 0);
  NativeHalf* to = half_of(call, 1);
  if (from != nullptr && to != nullptr) from->link(*to);
  return call[0];
}

Value linked(Call& call) {
  const NativeHalf* half = half_of(call, 0);
  return half != nullptr ? wrapper_among(half->links(), call.natural(1)) : Value();
}

Value unlink(Call& call) {
  if (NativeHalf* half = half_of(call, 0)) half->release_links();
  return {};
}

Value native_bytes(Call& call) {
  const NativeHalf* half = half_of(call, 0);
  return half != nullptr || planted(Fault::husk_unchecked) ? number(half->external.bytes()) : Value();
}

Value rearm(Call& call) {
  call.heap.finalizers().rearm(call.as<Wrapper>(0));
  return call[0];
}

Value deref(Call& call) {
  call.runtime.mark_timing_dependent();
  return call.as<WeakReference>(0).target();
}

Value turn(Call& call) {
  call.heap.finalizers().turn_host_loop();
  return {};
}

Value low_memory(Call& call) {
  call.runtime.mark_timing_dependent();
  return number(call.heap.finalizers().collect_all_available());
}

}  // namespace

void add_wrapper_functions(FunctionTable& table) {
  table.begin_group("finalizers");
  table.add("wrap(bytes, function?) -> wrapper",
            "A wrapper whose native half is charged for that many bytes. The finalizer gets the wrapper.",
            wrap);
  table.add("retain(wrapper) -> wrapper", "The host retains the native half, which protects the wrapper.",
            retain);
  table.add("release(wrapper?) -> nil", "Undoes one `retain` of the wrapper, or else the oldest of all.",
            release);
  table.add("retained(index) -> wrapper",
            "The wrapper of a half that the host retains, oldest first, or nil.",
            [](Call& call) { return wrapper_among(call.runtime.state<Retained>().halves, call.natural(0)); });
  table.add("link(wrapper, wrapper) -> wrapper", "The first native half retains the second. Gives the first.",
            link);
  table.add("linked(wrapper, index) -> wrapper", "The wrapper of a half that this one retains, or nil.",
            linked);
  table.add("unlink(wrapper) -> nil", "Releases every half that this one retains.", unlink);
  table.add("native_bytes(wrapper) -> any", "What the native half is charged, or nil for a husk.",
            native_bytes);
  table.add("dispose(wrapper) -> integer",
            "Frees an unprotected half now, with no finalizer. Gives 1 if it did.",
            [](Call& call) { return number(call.heap.finalizers().dispose(call.as<Wrapper>(0)) ? 1 : 0); });
  table.add("rearm(wrapper) -> wrapper", "Takes a wrapper out of the finalizer queue.", rearm);
  table.add("weak(any) -> weak", "A reference that does not hold its value.",
            [](Call& call) { return Value(call.heap.make<WeakReference>(weak_site, call[0])); });
  table.add("deref(weak) -> any", "The value, or nil once it has been swept.", deref);
  table.add("turn() -> nil", "Turns the host's loop, which runs a posted drain.", turn);
  table.add("low_memory() -> integer", "The low-memory notice. Gives the number of rounds that it took.",
            low_memory);
}

}  // namespace coalmine
