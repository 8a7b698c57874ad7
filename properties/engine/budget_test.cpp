#include "engine/heap/charged_allocator.h"
#include "engine/heap/scratch.h"
#include "engine/values/object.h"
#include "properties/support/native_heap.h"
#include "properties/support/workloads.h"

namespace coalmine {
namespace {

// Every rule here holds for the charge and for the gate.
struct EitherPath : testing::TestWithParam<Path>, NativeHeap {
  std::optional<Refusal> request(std::size_t bytes, Path path = GetParam()) {
    return refusal_of(
        [&] { path == Path::gate ? budget.gate(test_site, bytes) : granted.add(test_site, bytes); });
  }
  std::string_view answer(std::size_t bytes, Path path = GetParam()) {
    const std::optional<Refusal> refusal = request(bytes, path);
    return refusal ? name_of(refusal->reason) : "granted";
  }
  void lay_floor() {
    fill(1000);
    ASSERT_EQ(answer(2000), "live-set");
  }

  Charge granted{heap};
};
INSTANTIATE_TEST_SUITE_P(Budget, EitherPath, testing::Values(Path::charge, Path::gate),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST_P(EitherPath, ARequestThatFitsExactlyWalksNothingAndOnlyAChargeCounts) {
  fill(1000);
  EXPECT_EQ(answer(1000), "granted");
  EXPECT_EQ(walks(), 0U);
  EXPECT_EQ(budget.room(), GetParam() == Path::charge ? 0U : 1000U);
  granted.release();
  EXPECT_EQ(budget.room(), 1000U);
}

TEST_P(EitherPath, NoRequestIsTooSmallToBeConsulted) {
  fill(0);
  EXPECT_EQ(answer(1), "live-set");
}

TEST_P(EitherPath, TheLastResortCollectsOnceAndTestsAgain) {
  string(56);
  fill(1000);
  EXPECT_EQ(answer(1064), "granted");
  EXPECT_EQ(walks(), 1U);
}

TEST_P(EitherPath, ARefusalCarriesItsFiguresAndChargesNothing) {
  string(56);
  fill(1000);
  const Refusal refusal = request(1065).value();
  EXPECT_EQ(walks(), 1U);
  EXPECT_EQ(refusal.path, GetParam());
  EXPECT_EQ(refusal.reason, Reason::live_set);
  EXPECT_EQ(refusal.site, "test");
  EXPECT_EQ(refusal.bytes, 1065U);
  EXPECT_EQ(refusal.used, MiB - 1064);
  EXPECT_EQ(refusal.ceiling, MiB);
  EXPECT_EQ(answer(1064), "granted");
}

TEST_P(EitherPath, ARequestOverTheCeilingOrOneThatOverflowsWalksNothing) {
  string(56);
  for (const std::size_t bytes : {MiB + 1, SIZE_MAX / 2, SIZE_MAX - 8, SIZE_MAX}) {
    EXPECT_EQ(answer(bytes), "too-large") << bytes;
  }
  EXPECT_EQ(walks(), 0U);
}

TEST_P(EitherPath, EightIdenticalRefusedRequestsCollectOnce) {
  lay_floor();
  for (int i = 1; i < 8; ++i) EXPECT_EQ(answer(2000), "floor");
  EXPECT_EQ(walks(), 1U);
}

TEST_P(EitherPath, TheFloorIsOneNumberForBothPaths) {
  lay_floor();
  EXPECT_EQ(answer(2000, GetParam() == Path::gate ? Path::charge : Path::gate), "floor");
}

TEST_P(EitherPath, ARequestThatFitsAboveTheFloorStillGetsItsCollection) {
  lay_floor();
  string(56);
  EXPECT_EQ(answer(1001), "floor");
  EXPECT_EQ(answer(1000), "granted");
  EXPECT_EQ(walks(), 2U);
}

TEST_P(EitherPath, AnyOtherCollectionClearsTheFloor) {
  lay_floor();
  for (const Scope scope : {Scope::young, Scope::full}) {
    heap.collect({scope});
    EXPECT_EQ(answer(2000), "live-set");
  }
}

TEST_P(EitherPath, OnlyAReleaseBelowTheFloorClearsIt) {
  Charge below(heap);
  Charge above(heap);
  below.add(test_site, 1);
  lay_floor();
  above.add(test_site, 500);
  above.release();
  EXPECT_EQ(answer(2000), "floor");
  below.release();
  EXPECT_EQ(answer(2000), "live-set");
}

TEST_P(EitherPath, AfterGuestCodeTheFloorYieldsAtEachPowerOfTwo) {
  const auto retries_that_walk = [&] {
    std::vector<int> retries;
    for (int retry = 1; retry <= 20; ++retry) {
      budget.guest_ran();
      if (answer(2000) == "live-set") retries.push_back(retry);
    }
    return retries;
  };
  lay_floor();
  EXPECT_EQ(retries_that_walk(), (std::vector{1, 2, 4, 8, 16}));
  heap.collect();
  EXPECT_EQ(answer(2000), "live-set");
  EXPECT_EQ(retries_that_walk(), (std::vector{1, 2, 4, 8, 16}));
}

TEST_P(EitherPath, ARequestFromInsideTheCollectorStartsNoCollection) {
  fill(1000);
  std::string_view heard;
  struct Asking : RootSource {
    Asking(Heap& of, std::function<void()> action) : RootSource(of), ask(std::move(action)) {}
    void trace(Tracer&) const override { ask(); }
    std::function<void()> ask;
  } asking(heap, [&] { heard = answer(2000); });
  heap.collect();
  EXPECT_EQ(heard, "reentrant");
  EXPECT_EQ(walks(), 1U);
}

struct BudgetRules : testing::Test, NativeHeap {};

TEST_F(BudgetRules, AChargeProtectsOneValueForItsCaller) {
  const Value kept = canary();
  canary();
  fill(0);
  ballast.add(test_site, 1, kept);
  EXPECT_EQ(ledger.recycled, 1U);
}

TEST_F(BudgetRules, ScratchSpacePassesTheGateAndCountsWhileItIsHeld) {
  Scratch<char> scratch(heap, test_site);
  scratch.reserve_more(1000);
  scratch.push('x');
  heap.collect();
  EXPECT_EQ(budget.used(), NativeBlocks::counted_bytes(1000));
  EXPECT_THROW(scratch.reserve_more(MiB), MemoryLimitError);
  EXPECT_THROW(scratch.reserve_more(SIZE_MAX), MemoryLimitError);
  EXPECT_EQ(scratch.size(), 1U);
}

TEST_F(BudgetRules, AllScratchSpaceThatIsHeldAtOnceMustFitTogether) {
  Scratch<char> inner(heap, test_site);
  {
    Scratch<char> outer(heap, test_site);
    outer.reserve_more(700 * KiB);
    EXPECT_THROW(inner.reserve_more(400 * KiB), MemoryLimitError);
  }
  EXPECT_EQ(budget.used(), 0U);
  inner.reserve_more(400 * KiB);
  EXPECT_THROW(ballast.add(test_site, 700 * KiB), RangeError);
  EXPECT_THROW(inner.reserve_more(800 * KiB), MemoryLimitError) << "a growth holds both sizes";
}

TEST_F(BudgetRules, AChargedContainerCountsUntilItIsFreedAndIsUnchangedByARefusal) {
  {
    ChargedVector<int> numbers(ChargedAllocator<int>(heap, test_site));
    const auto grow_without_end = [&] {
      for (int i = 0;; ++i) {
        numbers.push_back(i);
        if (i % 1000 == 0) heap.collect({i % 2000 == 0 ? Scope::young : Scope::full});
      }
    };
    EXPECT_THROW(grow_without_end(), RangeError);
    EXPECT_EQ(budget.used(), NativeBlocks::counted_bytes(numbers.capacity() * sizeof(int)));
    for (int i = 0; i < std::ssize(numbers); ++i) ASSERT_EQ(numbers[i], i);
  }
  EXPECT_EQ(budget.used(), 0U);
}

struct CellWithScratch : CellWithDestructor {
  static constexpr std::string_view type_name = "cell with scratch";
  static CellWithScratch& make(Heap& heap) { return heap.make<CellWithScratch>(test_site, heap); }
  explicit CellWithScratch(Heap& heap) : scratch(heap, test_site) {}
  Scratch<char> scratch;
};

TEST_F(BudgetRules, NativeMemoryThatADestructorFreesIsGoneWhenTheCollectionEnds) {
  for (const Scope scope : {Scope::young, Scope::full}) {
    for (const std::size_t bytes : {std::size_t{100}, 100 * KiB}) {
      loose<CellWithScratch>().scratch.reserve_more(bytes);
      heap.collect({scope});
      EXPECT_EQ(budget.used(), 0U);
    }
  }
  loose<CellWithScratch>().scratch.reserve_more(100);
  heap.collect();
  EXPECT_EQ(heap.space().held_bytes(), 0U);
}

TEST_F(BudgetRules, NativeMemoryThatARootSourceShedsIsFreedOnce) {
  struct Cache : RootSource {
    explicit Cache(Heap& of) : RootSource(of), bytes(std::in_place, of, test_site) {}
    void trace(Tracer&) const override {}
    void shed() override { bytes.reset(); }
    std::optional<Scratch<char>> bytes;
  } cache(heap);
  cache.bytes->reserve_more(100 * KiB);
  heap.collect();
  EXPECT_EQ(budget.used() + heap.space().held_bytes(), 0U);
}

TEST_F(BudgetRules, ALongNurseryIsChargedUntilAFullCollectionFindsItShort) {
  {
    const NurseryScope nursery(heap);
    EXPECT_TRUE(refusal_of([&] {
      while (true) String::make_unfilled(heap, 0);
    }));
    EXPECT_LE(nursery.size() * (16 + sizeof(Value)), MiB + ValueList::free_entries * sizeof(Value));
    EXPECT_GE(nursery.size(), MiB / 28);
  }
  heap.collect();
  string(0);
  EXPECT_EQ(budget.used(), 16U);
}

TEST(Guest, CatchesARefusedChargeWithNoRoomLeftAndMakesNoGarbage) {
  EXPECT_EQ(transcript("ceiling 64KiB\nfill(0)\ntry(object(), print(caught()))\nprint(used())"),
            "RangeError: out of memory 65536");
}

TEST(Guest, NeverSeesAGateRefusal) {
  const std::string prelude = R"(
      ceiling 64KiB
      burst = fn(try(resize(array(), 1MiB), print("handler"), print("cleanup")), print("after"))
      o = object()
      )";
  for (const std::string route : {
           "call(burst)",
           "try(throw(1), call(burst))",
           "try(nil, nil, call(burst))",
           R"(do(accessor(o, "k", burst), get(o, "k")))",
           R"(do(accessor(o, "k", nil, burst), set(o, "k", 1)))",
           R"(get(proxy(o, object("get", burst)), 1))",
           R"(set(proxy(o, object("set", burst)), 1, 1))",
           R"(define(proxy(o, object("define", burst)), 1, o))",
           R"(describe(proxy(o, object("describe", burst)), 1))",
           R"(parse_json("[1]", burst))",
           "sort(array(2, 1), burst)",
           "each(array(1), burst)",
           "construct(o, burst)",
           "in_vm(burst)",
           "in_tree(burst)",
       }) {
    EXPECT_EQ(transcript(fmt::format(R"({}try({}, print("outer handler"), print("outer cleanup")))", prelude,
                                     route)),
              "[MemoryLimitError]")
        << route;
  }
}

TEST(Guest, CannotCatchAStepLimitOrAnIntegrityFault) {
  StandardFunctions functions;
  functions.add("limit() -> nil", "", [](Call&) -> Value { throw StepLimit(); });
  functions.add("corrupt() -> nil", "", [](Call&) -> Value { throw IntegrityFault(); });
  EXPECT_EQ(transcript("try(limit(), print(1), print(2))", {&functions}), "[the step limit was reached]");
  EXPECT_EQ(transcript("try(corrupt(), print(1), print(2))", {&functions}), "[integrity fault]");
}

TEST(Guest, WalksTheHeapEighteenTimesForAHundredThousandCaughtRefusals) {
  EXPECT_EQ(transcript(R"(
      ceiling 1MiB
      fill(1000)
      before = walks(); refused = 0
      repeat(100000, try(string(2000), refused = add(refused, 1)))
      print(refused); print(sub(walks(), before)))"),
            "100000 18");
}

TEST(Guest, ThatDropsItsDataAfterKRetriesSucceedsWithinKMore) {
  for (const int retries : {1, 2, 3, 5, 64, 1000}) {
    const auto attempts =
        fmt::format("repeat({}, try(won = size(string(600KiB)), nil)); print(won)", retries);
    EXPECT_EQ(transcript(fmt::format("ceiling 1MiB\nheld = string(600KiB); {0}; held = nil; {0}", attempts)),
              "nil 614400")
        << retries;
  }
}

std::size_t properties_of_a(Script& script) {
  return script.runtime.global("a").as<Object>()->properties.size();
}

TEST(Ceiling, OfFourMebibytesHolds65534Properties) {
  for (const ExecutorKind kind : executors) {
    Script script("ceiling 4MiB\na = object()\nrepeat(1000000, set(a, key(), 1))");
    EXPECT_EQ(script.run(kind).ending, Ending::refusal);
    EXPECT_GE(properties_of_a(script), 65'534U);
    RecordProperty("properties", std::to_string(properties_of_a(script)));
  }
}

TEST(Ceiling, RefusesTheSameRequestInBothExecutorsWithAndWithoutGc) {
  std::set<std::string> refusals;
  for (const ExecutorKind kind : executors) {
    for (const bool periodic_gc : {false, true}) {
      Script script(under_ceiling(4 * MiB, growth_with_garbage(periodic_gc)));
      const Outcome outcome = script.run(kind);
      EXPECT_EQ(outcome.refusal.value().path, Path::gate);
      refusals.insert(outcome.message + " after " + std::to_string(properties_of_a(script)));
    }
  }
  EXPECT_THAT(refusals, testing::SizeIs(1));
  RecordProperty("refusal", *refusals.begin());
}

TEST(Ceiling, ForcesACollectionThatBuysNothingWhereBallastIsLive) {
  struct : Seam {
    void collecting(Collection) override { before = budget->used(); }
    void collected(Collection) override { bought.push_back(before - budget->used()); }
    const Budget* budget = nullptr;
    std::size_t before = 0;
    std::vector<std::size_t> bought;
  } seam;
  Script script(R"(
      ceiling 4MiB
      automatic off
      a = object(); ballast = string(2MiB)
      repeat(1000000, set(a, key(), 1)))",
                {.seam = &seam});
  seam.budget = &script.heap().budget();
  const Refusal refusal = script.run().refusal.value();
  EXPECT_EQ(refusal.path, Path::gate);
  EXPECT_EQ(refusal.reason, Reason::live_set);
  EXPECT_EQ(seam.bought, std::vector<std::size_t>{0});
}

}  // namespace
}  // namespace coalmine
