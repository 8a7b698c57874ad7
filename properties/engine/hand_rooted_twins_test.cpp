// What the nursery costs in room. Each builder has a twin here that unpins every cell as soon as it is made,
// and roots by hand only what it needs.
#include "engine/builtins/access.h"
#include "engine/builtins/json_syntax.h"
#include "engine/heap/scratch.h"
#include "engine/values/display.h"
#include "properties/support/native_heap.h"
#include "properties/support/workloads.h"

namespace coalmine {
namespace {

template <typename T, typename... Args>
T& unpinned(Heap& heap, Args... args) {
  const NurseryScope nursery(heap);
  return T::make(heap, args...);
}

struct RootedArray {
  explicit RootedArray(Heap& heap) : array(unpinned<Array>(heap)), root(heap, test_root, array) {}
  Array& array;
  Persistent root;
};

Value keys(Call& call) {
  const RootedArray result(call.heap);
  for_each_own(call[0], [&](Value key, Value) { result.array.push(call.heap, key); });
  return result.array;
}

Value entries(Call& call) {
  const RootedArray result(call.heap);
  for_each_own(call[0], [&](Value key, Value value) {
    const RootedArray pair(call.heap);
    pair.array.push(call.heap, key);
    pair.array.push(call.heap, value);
    result.array.push(call.heap, pair.array);
  });
  return result.array;
}

void for_each_part(std::string_view text, char separator,
                   const std::function<void(std::string_view)>& visit) {
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find(separator, start);
    visit(text.substr(start, end - start));
  }
}

Value split(Call& call) {
  const RootedArray result(call.heap);
  for_each_part(call.as<String>(0).text(), call.as<String>(1).text()[0], [&](std::string_view part) {
    result.array.push(call.heap, unpinned<String>(call.heap, part));
  });
  return result.array;
}

Value concat(Call& call) {
  const RootedArray result(call.heap);
  result.array.resize(call.heap, call.as<Array>(0).size() + call.as<Array>(1).size());
  std::size_t filled = 0;
  for (const std::size_t operand : {0, 1}) {
    for (const Value element : call.as<Array>(operand).elements())
      result.array.set(call.heap, filled++, element);
  }
  return result.array;
}

class Parser : private JsonEvents {
 public:
  explicit Parser(Heap& heap) : heap_(heap), open_(heap, test_site, test_root) {}

  // Nothing holds the result.
  Value parse(std::string_view text) {
    read_json(heap_, text, *this);
    return result_;
  }

 private:
  void null() override { add({}); }
  void integer(std::int64_t number) override { add(Value::integer(number)); }
  void string(std::string_view text) override { add(unpinned<String>(heap_, text)); }
  void key(std::string_view text) override { open_.back() = unpinned<String>(heap_, text); }
  void open(bool is_array) override {
    open_.reserve_more(2);
    open_.push(is_array ? Value(unpinned<Array>(heap_)) : Value(unpinned<Object>(heap_)));
    open_.push({});
  }
  void close() override {
    const Value closed = container();
    open_.pop();
    open_.pop();
    add(closed);
  }

  Value container() const { return open_[open_.size() - 2]; }
  void add(Value value) {
    if (open_.size() == 0) {
      result_ = value;
    } else if (auto* array = container().as<Array>()) {
      array->push(heap_, value);
    } else {
      container().as<Object>()->put(heap_, open_.back(), value);
    }
  }

  Heap& heap_;
  RootedList open_;  // each open container, then its pending key
  Value result_;
};

Value parse_json(Call& call) { return Parser(call.heap).parse(call.as<String>(0).text()); }

Value parse_json_lines(Call& call) {
  const RootedArray result(call.heap);
  for_each_part(call.as<String>(0).text(), '\n', [&](std::string_view line) {
    if (line.empty()) return;
    const Value record = Parser(call.heap).parse(line);
    result.array.push(call.heap, record.as<Object>()->properties.find(call[1])->value);
  });
  return result.array;
}

// For an object of strings.
Value to_json(Call& call) {
  Scratch<char> text(call.heap, test_site);
  for_each_own(call[0], [&](Value key, Value value) {
    text.push(text.size() == 0 ? '{' : ',');
    append_json_string(text, display(key));
    text.push(':');
    append_json_string(text, display(value));
  });
  text.push('}');
  return unpinned<String>(call.heap, std::string_view(text.items().data(), text.size()));
}

struct WithTwins : StandardFunctions {
  WithTwins() {
    for (const auto& [name, run] :
         std::map<std::string, Value (*)(Call&)>{{"keys", keys},
                                                 {"entries", entries},
                                                 {"split", split},
                                                 {"concat", concat},
                                                 {"parse_json", parse_json},
                                                 {"parse_json_lines", parse_json_lines},
                                                 {"to_json", to_json}}) {
      add("twin_" + name + "(any...) -> any", "", run);
    }
  }
};

TEST(Builders, NeedWithinFivePercentOfTheRoomOfTheirHandRootedTwins) {
  const WithTwins functions;
  for (const Builder& builder : builders) {
    EXPECT_EQ(transcript(builder.scenario()), transcript(builder.scenario("twin_"), {&functions}));
    // Without the ballast, which would hide any difference.
    const auto room = smallest_ceiling(builder.scenario()) - Builder::ballast;
    const auto twin_room = smallest_ceiling(builder.scenario("twin_"), functions) - Builder::ballast;
    EXPECT_LE(room * 100, twin_room * 105) << builder.name;
    RecordProperty(builder.name, std::to_string(room) + " against " + std::to_string(twin_room));
  }
}

}  // namespace
}  // namespace coalmine
