#include "engine/builtins/builtins.h"
#include "engine/vm/call.h"

namespace coalmine {
namespace {

const ConsultSite ballast_site{"ballast"};
const ConsultSite buffer_site{"buffer"};
const ConsultSite buffer_bytes_site{"buffer-bytes"};

// Ballast is a charge, with no memory behind it: exact to the byte, and free to mark.
struct Ballast {
  explicit Ballast(Runtime& runtime) : charge(runtime.heap()) {}
  Charge charge;
};

// External bytes that are released when their cell is swept.
struct Buffer : CellWithDestructor {
  static constexpr std::string_view type_name = "buffer";
  explicit Buffer(Heap& heap) : charge(heap) {}
  Charge charge;
};

// Only a planted fault puts memory behind a buffer.
struct BufferMemory {
  explicit BufferMemory(Runtime&) {}
  std::vector<std::vector<char>> blocks;
};

Value gc(Call& call) {
  call.heap.collect();
  return {};
}

Value fill(Call& call) {
  const std::size_t slack = call.natural(0);
  call.heap.collect();
  const std::size_t room = call.heap.budget().room();
  if (room > slack) call.runtime.state<Ballast>().charge.add(ballast_site, room - slack);
  return {};
}

Value unfill(Call& call) {
  call.runtime.state<Ballast>().charge.release();
  return {};
}

Value buffer(Call& call) {
  auto& result = call.heap.make<Buffer>(buffer_site, call.heap);
  result.charge.add(buffer_bytes_site, call.natural(0));
  if (planted(Fault::buffer_memory_outlives_charge))
    call.runtime.state<BufferMemory>().blocks.emplace_back(call.natural(0));
  return result;
}

Value enlarge(Call& call) {
  auto& result = call.as<Buffer>(0);
  result.charge.add(buffer_bytes_site, call.natural(1), call.take(0));
  return result;
}

Value reading(Call& call, std::uint64_t figure) {
  call.runtime.mark_timing_dependent();
  return Value::integer(static_cast<std::int64_t>(figure));
}

}  // namespace

void add_heap_functions(FunctionTable& table) {
  table.begin_group("heap");
  table.add("gc() -> nil", "Collects the whole heap.", gc);
  table.add("fill(slack) -> nil", "Collects, then takes up the heap until that many bytes are left.", fill);
  table.add("unfill() -> nil", "Gives back what `fill` took.", unfill);
  table.add("buffer(bytes) -> buffer", "A cell that is charged for that many external bytes.", buffer);
  table.add("enlarge(buffer, bytes) -> buffer", "Charges a buffer for more bytes.", enlarge);
  table.begin_group("readings");
  table.add("used() -> integer", "The bytes in use.",
            [](Call& call) { return reading(call, call.heap.budget().used()); });
  table.add("walks() -> integer", "The number of full collections so far.",
            [](Call& call) { return reading(call, call.heap.collections(Scope::full)); });
}

}  // namespace coalmine
