// Wrappers, their finalizers, and the host's side of the drain.

#include "engine/builtins/builtins.h"
#include "engine/builtins/retained_halves.h"
#include "engine/heap/wrapper.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

const ConsultSite weak_site{"weak"};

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

Value number(std::size_t count) { return Value::integer(static_cast<std::int64_t>(count)); }

NativeHalf* half_of(Call& call, std::size_t index) { return call.as<Wrapper>(index).half(call.heap); }

Value wrap(Call& call) {
  Wrapper& wrapper = Wrapper::make<GuestHalf>(call.heap, call.natural(0), call.runtime);
  wrapper.data = call[1];
  return wrapper;
}

Value wrapper_of(const NativeHalf* half) { return half != nullptr ? Value(half->wrapper()) : Value(); }

Value retain(Call& call) {
  if (NativeHalf* half = half_of(call, 0)) call.runtime.state<RetainedHalves>().retain(*half);
  return call[0];
}

Value release(Call& call) {
  auto& retained = call.runtime.state<RetainedHalves>();
  if (NativeHalf* half = call.size() == 0 ? retained.at(0) : half_of(call, 0)) retained.release(*half);
  return {};
}

Value link(Call& call) {
  NativeHalf* from = half_of(call, 0);
  NativeHalf* to = half_of(call, 1);
  if (from != nullptr && to != nullptr) from->link(*to);
  return call[0];
}

Value linked(Call& call) {
  const NativeHalf* half = half_of(call, 0);
  return half != nullptr && call.natural(1) < half->links().size()
             ? wrapper_of(half->links()[call.natural(1)])
             : Value();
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
            [](Call& call) { return wrapper_of(call.runtime.state<RetainedHalves>().at(call.natural(0))); });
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
