// Mistakes that embedders make. The variable MISTAKE chooses the one that this fuzz target has.
#include <cstdlib>
#include <map>
#include <string>

#include "engine/heap/member.h"
#include "engine/values/array.h"
#include "engine/vm/call.h"
#include "fuzz/embedder.h"

namespace coalmine {
namespace {

const ConsultSite box_site{"box"};

struct Box : Cell {
  static constexpr std::string_view type_name = "box";
  void trace(Tracer& tracer) const {
    tracer.visit(traced);
    tracer.visit(without_barrier);
  }

  Member traced, untraced;
  Value without_barrier;
};

Box& make_box(Call& call) { return call.heap.make<Box>(box_site); }

template <auto field>
void add_box_around(FunctionTable& table) {
  table.add("box() -> box", "", [](Call& call) -> Value { return make_box(call); });
  table.add("put(box, any) -> nil", "", [](Call& call) {
    call.as<Box>(0).*field = call[1];
    return Value();
  });
  table.add("unbox(box) -> any", "", [](Call& call) -> Value { return call.as<Box>(0).*field; });
}

void add_taken_operand(FunctionTable& table) {
  table.add("boxed(any) -> box", "", [](Call& call) -> Value {
    const Value value = call.take(0);
    Box& box = make_box(call);
    box.traced = value;
    return box;
  });
}

void add_value_across_callback(FunctionTable& table) {
  table.add("first_after(array, function) -> any", "", [](Call& call) {
    const Value first = call.as<Array>(0).get(0);
    call.runtime.call(call[1], {});  // which has to drop the element, and then collect
    return first;
  });
}

void add_callback_result(FunctionTable& table) {
  table.add("box_answer(function) -> box", "", [](Call& call) -> Value {
    const Value answer = call.runtime.call(call[0], {});
    Box& box = make_box(call);
    box.traced = answer;
    return box;
  });
}

void add_leak_on_refusal(FunctionTable& table) {
  table.add("scratch() -> box", "", [](Call& call) -> Value {
    const char* volatile buffer = new char[100];
    Box& box = make_box(call);
    delete[] buffer;
    return box;
  });
}

struct Cursor : Box {
  static constexpr std::string_view type_name = "cursor";
};

// In a group of its own, and with kinds that can be made only from other kinds, one of them ending in a
// digit.
void add_chain_of_kinds(FunctionTable& table) {
  table.begin_group("tables");
  table.add("table(any) -> box|nil", "", [](Call& call) -> Value {
    Box& box = make_box(call);
    box.traced = call[0];
    return box;
  });
  table.add("clear(box) -> nil", "", [](Call& call) -> Value { return call.as<Box>(0).traced = Value(); });
  table.add("cursor(box) -> cursor2", "", [](Call& call) -> Value {
    auto& cursor = call.heap.make<Cursor>(box_site);
    cursor.traced = call.as<Box>(0);
    cursor.untraced = call.as<Box>(0).traced;  // safe only until the table is cleared
    return cursor;
  });
  table.add("row(cursor2) -> any", "", [](Call& call) -> Value { return call.as<Cursor>(0).untraced; });
}

}  // namespace
}  // namespace coalmine

void coalmine_add_functions(coalmine::FunctionTable& table) {
  using namespace coalmine;
  const std::map<std::string, void (*)(FunctionTable&)> mistakes = {
      {"None", add_box_around<&Box::traced>},
      {"UntracedField", add_box_around<&Box::untraced>},
      {"NoBarrier", add_box_around<&Box::without_barrier>},
      {"TakenOperand", add_taken_operand},
      {"ValueAcrossCallback", add_value_across_callback},
      {"CallbackResult", add_callback_result},
      {"LeakOnRefusal", add_leak_on_refusal},
      {"ChainOfKinds", add_chain_of_kinds}};
  const char* chosen = std::getenv("MISTAKE");
  mistakes.at(chosen != nullptr ? chosen : "None")(table);
}
