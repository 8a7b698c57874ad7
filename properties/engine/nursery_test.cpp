#include "properties/support/native_heap.h"
#include "properties/support/workloads.h"

namespace coalmine {
namespace {

struct Nursery : testing::Test, NativeHeap {
  std::uint64_t recycled_by_now() {
    heap.collect();
    return ledger.recycled;
  }
};

TEST_F(Nursery, PinsANewValueUntilItsScopeEnds) {
  {
    const NurseryScope nursery(heap);
    Canary::make(heap, &ledger);
    EXPECT_EQ(recycled_by_now(), 0U);
    EXPECT_TRUE(ledger.in_flight);
    EXPECT_FALSE(ledger.frame_only);
  }
  EXPECT_EQ(recycled_by_now(), 1U);
}

TEST_F(Nursery, ASafePointKeepsOnlyWhatItNames) {
  NurseryScope nursery(heap);
  const Value kept = Canary::make(heap, &ledger);
  Canary::make(heap, &ledger);
  nursery.safe_point({kept});
  EXPECT_EQ(recycled_by_now(), 1U);
  nursery.safe_point();
  EXPECT_EQ(recycled_by_now(), 2U);
}

TEST_F(Nursery, AnInnerSafePointReleasesOnlyWhatTheInnerScopeMade) {
  const NurseryScope outer(heap);
  Canary::make(heap, &ledger);
  NurseryScope inner(heap);
  Canary::make(heap, &ledger);
  inner.safe_point();
  EXPECT_EQ(recycled_by_now(), 1U);
}

TEST_F(Nursery, AValueThatEscapesIsPinnedByTheScopeOutside) {
  NurseryScope outer(heap);
  {
    NurseryScope inner(heap);
    Canary::make(heap, &ledger);
    inner.escape(Canary::make(heap, &ledger));
  }
  EXPECT_EQ(recycled_by_now(), 1U);
  outer.safe_point();
  EXPECT_EQ(recycled_by_now(), 2U);
}

TEST_F(Nursery, DoesNotCoverAnOldValueThatLosesItsLastReference) {
  Persistent holder(heap, test_root, canary());
  const NurseryScope nursery(heap);
  holder.value = {};
  EXPECT_EQ(recycled_by_now(), 1U);
}

TEST(NativeCall, KeepsWhatItMadeAcrossACallbackAndReleasesItOnReturn) {
  StandardFunctions functions;
  functions.add("around(function, function) -> any", "", [](Call& call) {
    const Value made = Canary::make(call.heap, nullptr);
    call.runtime.call(call[0], {made});
    return call.runtime.call(call[1], {});
  });
  EXPECT_EQ(transcript(R"(
      around(fn(outer = weak(arg(0)), inner = weak(canary())),
             fn(repeat(2, gc()), print(deref(outer)), print(deref(inner))))
      gc(); print(deref(outer)))",
                       {&functions}),
            "<canary> nil nil");
}

TEST(NativeCall, ThatForgetsItsSafePointIsNamedInTheRefusal) {
  StandardFunctions functions;
  functions.add("forgetful() -> nil", "", [](Call& call) -> Value {
    while (true) String::make_unfilled(call.heap, 56);
  });
  const Outcome outcome = Script("ceiling 64KiB\nforgetful()", {&functions}).run();
  EXPECT_EQ(outcome.refusal.value().pinned_bytes, 64 * KiB - 64);
  EXPECT_THAT(outcome.message, testing::EndsWith("the nursery pins 65472 bytes in forgetful"));
}

TEST(ParseJsonLines, MakesTwentyTimesTheCeilingInGarbageWithinOneCall) {
  struct : Seam {
    void collecting(Collection) override { before = budget->used(); }
    void collected(Collection) override { swept += before - budget->used(); }
    const Budget* budget = nullptr;
    std::size_t before = 0;
    std::size_t swept = 0;
  } seam;
  const std::string nest = std::string(100, '[') + std::string(100, ']');
  Script script(R"(ceiling 256KiB
      print(size(parse_json_lines(times("{\"id\":1,\"nest\":)" +
                    nest + R"(}\n", 1000), "id"))))",
                {.seam = &seam});
  seam.budget = &script.heap().budget();
  EXPECT_EQ(script.run().ending, Ending::completes);
  EXPECT_EQ(script.output, "1000");
  EXPECT_GE(seam.swept, 20 * (256 * KiB));
  RecordProperty("garbage", std::to_string(seam.swept));
}

}  // namespace
}  // namespace coalmine
