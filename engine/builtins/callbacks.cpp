// Native functions that call closures.
#include <algorithm>

#include "engine/builtins/access.h"
#include "engine/builtins/builtins.h"
#include "engine/heap/scratch.h"
#include "engine/values/string.h"
#include "engine/vm/executor.h"

namespace coalmine {
namespace {

const ConsultSite snapshot_site{"snapshot"};
const ConsultSite arguments_site{"callback-arguments"};
const RootSite each_root{"each.snapshot"};
const RootSite sort_root{"sort.snapshot"};

Value each(Call& call) {
  // The callback may delete any member, and is still shown each.
  RootedList snapshot(call.heap, snapshot_site, each_root);
  for_each_own(call[0], [&](Value key, Value stored) { snapshot.append(std::array{key, stored}); });
  for (std::size_t i = 0; i < snapshot.size(); i += 2, call.nursery.safe_point()) {
    const Value key = snapshot[i];
    const Value stored = snapshot[i + 1];
    call.runtime.call(
        call[1], {stored.as<Accessor>() != nullptr ? get_property(call.runtime, call[0], key) : stored, key});
  }
  return {};
}

bool comes_before(Value a, Value b) {
  if (a.is_integer() || b.is_integer())
    return a.is_integer() && (!b.is_integer() || a.as_integer() < b.as_integer());
  const String* left = a.as<String>();
  const String* right = b.as<String>();
  if (left == nullptr || right == nullptr) return left != nullptr;
  note_scan(*left, std::min(left->size(), right->size()));
  return left->text() < right->text();
}

Value sort(Call& call) {
  auto& array = call.as<Array>(0);
  const std::size_t size = array.size();
  // Two halves, merged from one into the other by turns. The standard sorts trust their comparator to be
  // consistent, and keep values where no root covers them.
  RootedList snapshot(call.heap, snapshot_site, sort_root);
  snapshot.reserve_more(2 * size);
  for (std::size_t i = 0; i < 2 * size; ++i) snapshot.push(array.get(i));
  Value* from = snapshot.items().data();
  Value* to = from + size;
  const auto before = [&](Value a, Value b) {
    return call[1].is_nil() ? comes_before(a, b) : call.runtime.call(call[1], {a, b}).is_true();
  };
  for (std::size_t width = 1; width < size; width *= 2, std::swap(from, to)) {
    note_scan(array, size * sizeof(Value));
    for (std::size_t start = 0; start < size; start += 2 * width) {
      Value* const middle = from + std::min(start + width, size);
      std::merge(from + start, middle, middle, from + std::min(start + 2 * width, size), to + start, before);
    }
  }
  for (std::size_t i = 0; i < size; ++i) array.set(call.heap, i, from[i]);
  return array;
}

// Calls operand `callee` with `first`, unless that is a hole, and the operands that follow.
Value forward(Call& call, Executor& executor, std::size_t callee, Value first = Value::hole()) {
  Scratch<Value> arguments(call.heap, arguments_site);
  if (!first.is_hole()) arguments.push(first);
  for (std::size_t i = callee + 1; i < call.size(); ++i) arguments.push(call[i]);
  return executor.call(call[callee], arguments.items());
}

Value construct(Call& call) {
  const Value prototype = prototype_operand(call, 0);
  Object& object = Object::make(call.heap);
  object.prototype = prototype;
  forward(call, call.runtime.executor(), 1, object);
  return object;
}

template <ExecutorKind kind>
Value in_new_executor(Call& call) {
  // These levels pay for the executor too, and for the first entries of its stacks.
  const NativeStack::Level level(call.runtime.native_stack(), 16);
  return forward(call, *make_executor(call.runtime, kind), 0);
}

}  // namespace

void add_callback_functions(FunctionTable& table) {
  table.begin_group("re-entry");
  table.add("each(object|array|proxy, function) -> nil",
            "Calls the closure with each value and key of a snapshot.", each);
  table.add("sort(array, function?) -> array",
            "Sorts in place, stably. The comparator says whether its first argument comes before its second. "
            "Without one, integers come first, then strings.",
            sort);
  table.add(
      "construct(object|proxy, function, any...) -> object",
      "A new object with that prototype, after the closure has been called with it and the other operands.",
      construct);
  table.begin_group("stacks");
  table.add("in_vm(function, any...) -> any", "Calls the closure in a new bytecode executor.",
            in_new_executor<ExecutorKind::bytecode>);
  table.add("in_tree(function, any...) -> any", "Calls the closure in a new tree executor.",
            in_new_executor<ExecutorKind::tree>);
}

}  // namespace coalmine
