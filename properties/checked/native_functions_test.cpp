// The mistakes in docs/native-functions.md, each beside its repair.
#include <list>

#include "engine/builtins/access.h"
#include "engine/heap/charged_allocator.h"
#include "engine/heap/scratch.h"
#include "engine/values/string.h"
#include "properties/checked/verified.h"
#include "properties/support/native_heap.h"

namespace coalmine {
namespace {

const RootSites<1> pop_roots{"pop-with", {"last"}};

template <bool right>
Value pop_with(Call& call) {
  auto& array = call.as<Array>(0);
  const Value last = array.take(call.heap, array.size() - 1);
  const RootFrame roots(call.heap, pop_roots, right ? last : Value());
  call.runtime.call(call[1], {});
  return last;
}

template <bool right>
Value map_once(Call& call) {
  Array* result = right ? &Array::make(call.heap) : nullptr;
  const Value answer = call.runtime.call(call[0], {});
  if (!right) result = &Array::make(call.heap);
  result->push(call.heap, answer);
  return result;
}

template <bool right>
Value last_of(Call& call) {
  Value last;
  for (std::size_t i = 0; i < call.natural(0); ++i) {
    last = String::make(call.heap, std::to_string(i));
    if (right) call.nursery.safe_point({last});
  }
  return last;
}

Verification verified_with(Value (*run)(Call&), const std::string& text) {
  StandardFunctions functions;
  functions.add("mine(any...) -> any", "", run);
  return verified(text, {}, functions);
}

TEST(NativeFunction, MustRootAnOldValueThatItHasRemoved) {
  const std::string text = "mine(array(canary()), fn(key()))";
  EXPECT_EQ(verified_with(pop_with<false>, text).finding.value().kind, FindingKind::swept_in_flight);
  EXPECT_EQ(verified_with(pop_with<true>, text).verdict, Verdict::clean);
}

TEST(NativeFunction, MustNotHoldACallbacksResultAcrossAnAllocation) {
  const std::string text = "mine(fn(canary()))";
  EXPECT_EQ(verified_with(map_once<false>, text).finding.value().kind, FindingKind::swept_in_flight);
  EXPECT_EQ(verified_with(map_once<true>, text).verdict, Verdict::clean);
}

TEST(NativeFunction, MustDeclareASafePointInALongLoop) {
  const std::string text = "ceiling 64KiB\ninject none\nmine(10000)";
  EXPECT_EQ(verified_with(last_of<false>, text).detail, "unjustified-refusal:no-safe-point-in-mine");
  EXPECT_EQ(verified_with(last_of<true>, text).outcome.ending, Ending::completes);
}

TEST(NativeFunction, MayPinWhatItsResultOrItsScratchSpaceRefersTo) {
  const auto in_result = [](Call& call) -> Value {
    for (Array& result = Array::make(call.heap);;) result.push(call.heap, String::make(call.heap, "kept"));
  };
  const auto in_scratch = [](Call& call) -> Value {
    for (Scratch<Value> parts(call.heap, test_site);;) parts.push(String::make(call.heap, "kept"));
  };
  for (const auto run : {+in_result, +in_scratch})
    EXPECT_EQ(verified_with(run, "ceiling 64KiB\ninject none\nmine()").verdict, Verdict::clean);
}

// The memory is used, so that the compiler keeps it.
Value first_byte_of(const volatile char* memory) { return Value::integer(memory != nullptr ? *memory : 0); }

TEST(NativeFunction, MustNotLetTheGuestChooseTheSizeOfAMalloc) {
  const auto plain = [](Call& call) {
    const std::unique_ptr<char, decltype(&std::free)> memory(
        static_cast<char*>(std::calloc(call.natural(0), 1)), std::free);
    return first_byte_of(memory.get());
  };
  const auto charged = [](Call& call) {
    Charge charge(call.heap);
    charge.add(test_site, call.natural(0));
    return first_byte_of(std::vector<char>(call.natural(0)).data());
  };
  const std::string text = "array(canary()); mine(200000)";
  EXPECT_EQ(verified_with(plain, text).detail, "over-ceiling:native-memory-in-mine");
  EXPECT_EQ(verified_with(charged, text).verdict, Verdict::clean);
  EXPECT_EQ(verified_with(plain, "array(canary()); mine(65536)").verdict, Verdict::clean) << "a fixed buffer";
}

template <bool right>
Value keep_a_log(Call& call) {
  struct Log {
    explicit Log(Runtime& runtime) : charged(ChargedAllocator<int>(runtime.heap(), test_site)) {}
    std::list<int, ChargedAllocator<int>> charged;
    std::list<int> plain;
  };
  auto& log = call.runtime.state<Log>();
  right ? log.charged.push_back(0) : log.plain.push_back(0);
  return {};
}

TEST(NativeFunction, ThatKeepsALittleEachTimeIsBlamedAndNotTheOneThatAllocatesLast) {
  const std::string text = "inject novel\narray(canary()); repeat(5000, mine(), try(add(1, nil), nil))";
  EXPECT_EQ(verified_with(keep_a_log<false>, text).detail, "over-ceiling:native-memory-in-mine");
  EXPECT_EQ(verified_with(keep_a_log<true>, text).verdict, Verdict::clean);
}

}  // namespace
}  // namespace coalmine
