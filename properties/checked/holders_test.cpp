// An embedder's mistakes, each reached in several ways. The signature must be the holder's, whichever it is.
#include "engine/heap/wrapper.h"
#include "engine/values/array.h"
#include "engine/values/string.h"
#include "properties/checked/verified.h"

namespace coalmine {
namespace {

const ConsultSite site{"mistake"};

struct Crate : Cell {
  static constexpr std::string_view type_name = "crate";
  void trace(Tracer& tracer) const {
    tracer.visit(raw);
    for (std::size_t i = 0; i < count; ++i) tracer.visit(pile[i]);
  }

  Member untraced;
  Value raw;
  std::array<Member, 2> pile;
  std::size_t count = 0;
};

struct Bag : CellWithDestructor {
  static constexpr std::string_view type_name = "bag";
  std::vector<Value> items;
};

struct Memo {
  explicit Memo(Runtime&) {}
  std::map<int, Value> entries;
};

struct Listener : NativeHalf {
  using NativeHalf::NativeHalf;
  Value callback;
};

Value latest;
std::uintptr_t disguised;

void allocate(Call& call) { String::make(call.heap, "more"); }

Value first_after_callback(Call& call) {
  const Value first = call.as<Array>(0).get(0);
  call.runtime.call(call[1], {});
  first.expect_live(Use::returned);
  return first;
}

Value crate_of(Heap& heap, Value value) {
  auto& crate = heap.make<Crate>(site);
  crate.pile.at(crate.count++) = value;
  return crate;
}

Value promised_crate_of(Heap& heap, Value value) {
  value.expect_live(Use::passed);
  return crate_of(heap, value);
}

Listener& listener_in(Call& call) { return static_cast<Listener&>(*call.as<Wrapper>(0).half(call.heap)); }

struct Mistakes : StandardFunctions {
  Mistakes() {
    const auto define = [&](const std::string& name, Value (*run)(Call&)) {
      add(name + "(any...) -> any", "", run);
    };
    define("crate", [](Call& call) -> Value { return call.heap.make<Crate>(site); });
    define("hide", [](Call& call) { return call.as<Crate>(0).untraced = call[1], call[0]; });
    define("hidden", [](Call& call) { return allocate(call), call.as<Crate>(0).untraced.get(); });
    define("set_raw", [](Call& call) { return call.as<Crate>(0).raw = call[1], call[0]; });
    define("crate_of", [](Call& call) { return crate_of(call.heap, call[0]); });
    define("taken_crate", [](Call& call) { return crate_of(call.heap, call.take(0)); });
    define("promised_crate", [](Call& call) { return promised_crate_of(call.heap, call.take(0)); });
    define("crate_answer",
           [](Call& call) { return promised_crate_of(call.heap, call.runtime.call(call[0], {})); });
    define("unpile", [](Call& call) {
      auto& crate = call.as<Crate>(0);
      return crate_of(call.heap, crate.pile.at(--crate.count));
    });
    define("bag", [](Call& call) -> Value {
      auto& bag = call.heap.make<Bag>(site);
      bag.items.push_back(call[0]);
      return bag;
    });
    define("unbag", [](Call& call) { return call.as<Bag>(0).items[0]; });
    define("memorise", [](Call& call) { return call.runtime.state<Memo>().entries[0] = call[0], Value(); });
    define("recall", [](Call& call) { return allocate(call), call.runtime.state<Memo>().entries[0]; });
    define("listener", [](Call& call) -> Value { return Wrapper::make<Listener>(call.heap, 0); });
    define("listen", [](Call& call) { return listener_in(call).callback = call[1], call[0]; });
    define("fire", [](Call& call) { return call.runtime.call(listener_in(call).callback, {}); });
    define("keep", [](Call& call) { return latest = call[0], Value(); });
    define("kept", [](Call&) { return std::exchange(latest, {}); });
    define("disguise", [](Call& call) { return disguised = ~call[0].bits(), Value(); });
    define("reveal", [](Call&) { return Value::from_bits(static_cast<std::int64_t>(~disguised)); });
    define("peek", [](Call& call) { return first_after_callback(call); });
    define("peek_again", [](Call& call) { return first_after_callback(call); });
    define("gather", [](Call& call) -> Value {
      std::vector<Value> values;
      values.reserve(call.size());
      Array& result = Array::make(call.heap);
      for (std::size_t i = 0; i < call.size(); ++i) values.push_back(call.take(i));
      for (const Value value : values) result.push(call.heap, value);
      return result;
    });
    define("log_errors", [](Call& call) {
      try {
        return call.runtime.call(call[0], {});
      } catch (const Thrown&) {
        allocate(call);
        throw;
      }
    });
  }
};

struct Mistake {
  std::string name;
  std::string place;
  std::string words;
  std::vector<std::string> scenarios;
};

const std::vector<Mistake> mistakes{
    {"UntracedField",
     "field-of-crate",
     "held in the field at offset 8 of a live crate",
     {"c = hide(crate(), key()); gc(); hidden(c)", "hidden(hide(crate(), array(canary())))"}},
    {"FieldWithNoBarrier",
     "no-barrier-in-crate",
     "held by an old crate",
     {"c = crate(); gc(); set_raw(c, key()); key()"}},
    {"VectorInACell",
     "field-of-bag",
     "held behind the field at offset 16 of a live bag",
     {"b = bag(canary()); gc(); unbag(b)"}},
    {"StateOfTheRuntime",
     "field-of-Memo",
     "held by the runtime's state Memo",
     {"memorise(key()); gc(); recall()", "do(memorise(canary()), recall())"}},
    {"NativeHalf",
     "field-of-Listener",
     "held by the native half Listener",
     {"l = listen(listener(), fn()); gc(); fire(l)"}},
    {"Global", "global-latest", "held in the global latest", {"keep(key()); gc(); kept()"}},
    {"PointerInDisguise", "unknown-holder", "could not be found", {"disguise(key()); gc(); reveal()"}},
    {"LocalOfASharedHelper",
     "first_after_callback",
     "held by a local of first_after_callback",
     {"a = array(key()); peek(a, fn(resize(a, 0), gc()))",
      "a = array(canary()); each(array(1), fn(peek_again(a, fn(take(a, 0), key()))))"}},
    {"LocalHandedToAHelper", "taken_crate", "held by a local of taken_crate", {"taken_crate(key())"}},
    {"OperandOfAHelperThatPromisesToRootIt",
     "promised_crate_of",
     "held by a local of promised_crate_of",
     {"promised_crate(key())", "crate_answer(fn(canary()))"}},
    {"LocalLeftBehindInACell", "unpile", "held by a local of unpile", {"unpile(crate_of(key()))"}},
    {"LocalsPassedOnInALoop",
     "gather",
     "held by a local of gather",
     {"gather(1, key())", "gather(key(), 2, 3, 4, canary())"}},
    {"ExceptionInFlight",
     "exception-in-log_errors",
     "held by an exception in flight",
     {"try(log_errors(fn(throw(key()))), print(caught()))", "log_errors(fn(throw(canary())))"}},
};

void PrintTo(const Mistake& mistake, std::ostream* out) { *out << mistake.name; }

struct Holders : testing::TestWithParam<Mistake> {};

INSTANTIATE_TEST_SUITE_P(, Holders, testing::ValuesIn(mistakes), testing::PrintToStringParamName());

TEST_P(Holders, AreNamedAlikeByEveryScenarioAndExecutor) {
  static const Mistakes functions;
  for (const std::string& scenario : GetParam().scenarios) {
    for (const ExecutorKind kind : executors) {
      const std::string text = fmt::format("executor {}\ninject every\n{}", name_of(kind), scenario);
      SCOPED_TRACE(text);
      const Finding finding = verified(text, {}, functions).finding.value();
      EXPECT_EQ(finding.signature, "swept-in-flight:" + GetParam().place);
      EXPECT_THAT(finding.notes, testing::Contains(testing::HasSubstr(GetParam().words)));
    }
  }
}

TEST(OversizedRequest, IsBlamedOnlyForTheRetriesThatItUpsets) {
  const std::string text =
      "ceiling 64KiB\ninject none\nfill(100)\n"
      "repeat(3, try(string(200), 0))\ntry(string(1MiB), 0)\nrepeat(9, try(string(200), 0))";
  EXPECT_FALSE(verified(text).finding);
  EXPECT_EQ(verified(text, {"oversized-request-walks"}).detail, "thrashing:too-large");
  EXPECT_EQ(verified(text, {"no-floor"}).detail, "thrashing:floor");
}

TEST(SweptGlobal, IsAFindingThoughTheProgramNeverReadsIt) {
  EXPECT_EQ(verified("kept = key(); gc()", {"runtime.globals"}).detail, "swept-in-flight:runtime.globals");
}

}  // namespace
}  // namespace coalmine
