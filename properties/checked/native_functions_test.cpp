// The mistakes in docs/native-functions.md, each beside its repair.
#include "engine/builtins/access.h"
#include "engine/values/string.h"
#include "properties/checked/verified.h"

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
  Language functions;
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
  EXPECT_THAT(verified_with(last_of<false>, text).outcome.message, testing::EndsWith("bytes in mine"));
  EXPECT_EQ(verified_with(last_of<true>, text).outcome.ending, Ending::completes);
}

}  // namespace
}  // namespace coalmine
