#include "canaries/budget_model.h"
#include "engine/heap/scratch.h"
#include "engine/heap/wrapper.h"
#include "engine/values/array.h"
#include "engine/values/object.h"
#include "properties/support/native_heap.h"
#include "properties/support/workloads.h"

namespace coalmine {
namespace {

const RootSites<2> pair_roots{"test", {"first", "second"}};

struct Link : Cell {
  static constexpr std::string_view type_name = "link";
  static Link& make(Heap& heap) { return heap.make<Link>(test_site); }
  void trace(Tracer& tracer) const { tracer.visit(next); }
  Member next;
};

struct HeapRules : testing::Test, NativeHeap {
  HeapRules() : NativeHeap(64 * MiB) {}

  std::uint64_t recycled_by(Scope scope) {
    heap.collect({scope});
    return std::exchange(ledger.recycled, 0);
  }
};

TEST_F(HeapRules, TheNativeStackIsNotScanned) {
  [[maybe_unused]] Canary* volatile on_the_stack = &canary();
  EXPECT_EQ(recycled_by(Scope::full), 1U);
}

TEST_F(HeapRules, APersistentHandleHoldsItsValueInPlaceUntilItGoes) {
  {
    Canary& held = canary();
    const Persistent handle(heap, test_root, held);
    EXPECT_EQ(recycled_by(Scope::young) + recycled_by(Scope::full), 0U);
    EXPECT_EQ(handle.value.as<Canary>(), &held);
  }
  EXPECT_EQ(recycled_by(Scope::full), 1U);
}

TEST_F(HeapRules, PersistentHandlesMayGoInAnyOrder) {
  std::array<std::optional<Persistent>, 3> handles;
  for (auto& handle : handles) handle.emplace(heap, test_root, canary());
  for (const int index : {1, 0, 2}) {
    handles[index].reset();
    EXPECT_EQ(recycled_by(Scope::full), 1U);
  }
}

TEST_F(HeapRules, FramesNestAndCountAndAcceptNilAndDuplicates) {
  const Value value = canary();
  {
    const RootFrame outer(heap, pair_roots, value, Value());
    {
      const RootFrame inner(heap, pair_roots, value, value);
    }
    EXPECT_EQ(recycled_by(Scope::full), 0U);
  }
  EXPECT_EQ(recycled_by(Scope::full), 1U);
}

TEST_F(HeapRules, AFrameIsReleasedWhenAnErrorUnwindsIt) {
  EXPECT_TRUE(refusal_of([&] {
    const RootFrame roots(heap, pair_roots, canary(), canary());
    budget.gate(test_site, 65 * MiB);
  }));
  EXPECT_EQ(recycled_by(Scope::full), 2U);
}

TEST_F(HeapRules, ARootSourceHoldsWhatItTraces) {
  RootedList list(heap, test_site, test_root);
  for (int i = 0; i < 1000; ++i) list.push(canary());
  list.pop();
  EXPECT_EQ(recycled_by(Scope::full), 1U);
}

TEST_F(HeapRules, HeapsShareNothing) {
  NativeHeap other;
  other.canary();
  heap.collect();
  EXPECT_EQ(other.ledger.recycled, 0U);
  EXPECT_EQ(other.walks(), 0U);
  EXPECT_EQ(budget.used(), 0U);
}

TEST_F(HeapRules, DestroyingTheHeapRunsEveryDestructorOnce) {
  {
    Heap doomed;
    Canary::make(doomed, &ledger);
    doomed.collect();
    Canary::make(doomed, &ledger);
  }
  EXPECT_EQ(ledger.recycled, 2U);
}

TEST_F(HeapRules, AListAMillionDeepIsMarked) {
  Persistent head(heap, test_root, canary());
  for (int i = 0; i < 1'000'000; ++i) {
    auto& link = loose<Link>();
    link.next = head.value;
    head.value = link;
  }
  EXPECT_EQ(recycled_by(Scope::full), 0U);
  head.value = {};
  EXPECT_EQ(recycled_by(Scope::full), 1U);
}

// Each array holds the next in the middle of a long store, so the mark stack and its list of slices overflow.
TEST_F(HeapRules, WhatOverflowsTheMarkStackIsMarkedAndItsWeakReferencesAreCleared) {
  Persistent head(heap, test_root);
  std::vector<const WeakReference*> to_dead;
  for (int depth = 0; depth < 100; ++depth) {
    const NurseryScope nursery(heap);
    auto& array = Array::make(heap);
    for (int i = 0; i < 300; ++i) {
      auto& link = Link::make(heap);
      link.next = i == 127 ? head.value : canary();
      array.push(heap, link);
    }
    array.push(heap, to_dead.emplace_back(&heap.make<WeakReference>(test_site, string(1))));
    head.value = array;
  }
  EXPECT_EQ(recycled_by(Scope::young) + recycled_by(Scope::full), 0U);
  for (const WeakReference* reference : to_dead) EXPECT_TRUE(reference->target().is_nil());
  head.value = {};
  EXPECT_EQ(recycled_by(Scope::full), 100U * 299U);
}

TEST_F(HeapRules, ARootSourceMayHaveWeakFields) {
  struct Cache : RootSource {
    explicit Cache(Heap& of) : RootSource(of) {}
    void trace(Tracer& tracer) const override {
      for (Value& value : values) tracer.visit_weak(value);
    }
    mutable std::array<Value, 2> values;
  } cache(heap);
  const Value kept = String::make(heap, "pinned");
  cache.values = {kept, canary()};
  heap.collect();
  EXPECT_EQ(cache.values, (std::array{kept, Value()}));
}

TEST_F(HeapRules, AYoungCollectionSweepsOnlyYoungGarbage) {
  Persistent old(heap, test_root, canary());
  heap.collect();
  old.value = {};
  canary();
  canary();
  EXPECT_EQ(recycled_by(Scope::young), 2U);
  EXPECT_EQ(recycled_by(Scope::full), 1U);
}

TEST_F(HeapRules, EveryKindOfOldToYoungStoreIsRemembered) {
  auto& link = Link::make(heap);
  auto& object = Object::make(heap);
  auto& array = Array::make(heap);
  const std::array<std::function<void(Value)>, 7> stores{
      [&](Value young) { link.next = young; },
      [&](Value young) { object.put(heap, Value::integer(1), young); },  // grows
      [&](Value young) { object.put(heap, young, {}); },
      [&](Value young) { object.put(heap, Value::integer(1), young); },  // overwrites
      [&](Value young) { object.prototype = young; },
      [&](Value young) { array.push(heap, young); },  // grows
      [&](Value young) { array.push(heap, young); }};
  for (const auto& store : stores) {
    recycled_by(Scope::full);
    store(canary());
    EXPECT_EQ(recycled_by(Scope::young), 0U) << "store " << &store - stores.data();
  }
}

TEST_F(HeapRules, ABlockCountsAtItsRealSize) {
  string(8);
  EXPECT_EQ(budget.used(), 16U);
  string(9);
  EXPECT_EQ(budget.used(), 16U + 24U);
  ballast.add(test_site, 1001);
  heap.collect();
  EXPECT_EQ(budget.used(), 1001U);
}

TEST_F(HeapRules, KeysAccessorsAndStoresCountToo) {
  auto& object = Object::make(heap);
  define_own(heap, object, String::make(heap, "key"), {.getter = Value::integer(1)});
  EXPECT_EQ(budget.used(), real_size(sizeof(Object)) + 16 + real_size(sizeof(Accessor)) +
                               real_size(object.properties.block_bytes()));
}

TEST_F(HeapRules, SmallBlocksShareAPageAndALargeOneHasItsOwnMapping) {
  for (int i = 0; i < 1000; ++i) string(8);
  EXPECT_EQ(heap.space().held_bytes(), Page::bytes);
  string(MiB);
  EXPECT_EQ(heap.space().held_bytes(), Page::bytes + MiB + system_page_bytes);
  heap.collect();
  EXPECT_EQ(heap.space().held_bytes(), 0U);
}

TEST_F(HeapRules, BlocksOfEverySizeKeepTheirBytesApart) {
  auto& strings = Array::make(heap);
  const auto text_of = [](std::size_t size) { return std::string(size, static_cast<char>(size)); };
  for (std::size_t size = 0; size < 9000; size += 7) {
    strings.push(heap, String::make(heap, text_of(size)));
    string(size);
    if (size % 100 == 0) heap.collect({Scope::young});
  }
  for (std::size_t i = 0; i < strings.size(); ++i)
    ASSERT_EQ(strings.get(i).as<String>()->text(), text_of(7 * i));
}

TEST(Threshold, FollowsTheLiveSet) {
  const auto collections_beside = [](std::size_t live) {
    NativeHeap test(256 * MiB, true);
    test.ballast.add(test_site, live);
    test.heap.collect();
    const std::uint64_t before = test.heap.collections(Scope::young);
    for (std::size_t made = 0; made <= 16 * MiB; made += 64) test.string(56);
    return test.heap.collections(Scope::young) - before;
  };
  EXPECT_EQ(collections_beside(0), 16U);
  EXPECT_EQ(collections_beside(8 * MiB), 4U);
  EXPECT_EQ(collections_beside(32 * MiB), 1U);
}

TEST(Pressure, TheReserveIsAnEighthWithinItsBounds) {
  const std::array<std::pair<std::size_t, std::size_t>, 5> reserves{{{8 * KiB, 4 * KiB},
                                                                     {16 * KiB, 8 * KiB},
                                                                     {64 * KiB, 16 * KiB},
                                                                     {8 * MiB, MiB},
                                                                     {1024 * MiB, 16 * MiB}}};
  for (const auto& [ceiling, reserve] : reserves) {
    for (const std::size_t room : {reserve, reserve - 1}) {
      NativeHeap test(ceiling, true);
      test.fill(room);
      EXPECT_EQ(test.budget.checkpoint_due(), room < reserve) << ceiling;
    }
  }
}

TEST(Pressure, WithSurvivorsInTheReserveTheNextTriggerIsHalfwayToTheCeiling) {
  NativeHeap test(MiB, true);
  test.fill(64 * KiB);
  test.heap.collect();
  const std::uint64_t young_before = test.heap.collections(Scope::young);
  while (test.budget.room() > 32 * KiB) test.string(56);
  test.budget.checkpoint();
  EXPECT_EQ(test.heap.collections(Scope::young), young_before);
  test.string(56);
  test.budget.checkpoint();
  EXPECT_EQ(test.heap.collections(Scope::young), young_before + 1);
  EXPECT_EQ(test.budget.room(), 64 * KiB);
}

TEST(Pressure, ACheckpointCollectsOldGarbageOnceThreeQuartersOfTheRoomHaveGone) {
  // The string leaves 220 KiB.
  for (const std::size_t room : {55 * KiB, 55 * KiB - 1}) {
    NativeHeap test(MiB, true);
    Persistent old(test.heap, test_root, test.string(800 * KiB));
    test.heap.collect();
    old.value = {};
    test.fill(room);
    test.budget.checkpoint();
    EXPECT_EQ(test.budget.room(), room < 55 * KiB ? room + 804 * KiB : room);
  }
}

TEST(Pressure, AutomaticOffLeavesOnlyTheLastResort) {
  NativeHeap test(MiB, false);
  while (test.budget.room() > 0) test.string(56);
  test.budget.checkpoint();
  EXPECT_EQ(test.walks() + test.heap.collections(Scope::young), 0U);
  test.string(56);
  EXPECT_EQ(test.walks(), 1U);
}

TEST(Pages, AreRefusedAsFragmentationAtTheLimitOnTheFootprint) {
  Script script(fragmenting_loop());
  const Outcome outcome = script.run();
  ASSERT_TRUE(outcome.refusal) << outcome.message;
  EXPECT_EQ(outcome.refusal->reason, Reason::fragmentation);
  EXPECT_THAT(outcome.message, testing::HasSubstr("fragmentation"));
  EXPECT_LE(outcome.refusal->used + outcome.refusal->bytes, MiB);
  EXPECT_LT(script.heap().space().room(), BudgetModel(MiB).page_bytes());
}

TEST(Pages, ThatAreMostlyEmptyLeaveLessForExternalBytesAndARetryWalksNothing) {
  Script script(fragmenting_loop());
  script.run();
  Charge charge(script.heap());
  const auto answer = [&](std::size_t bytes) {
    return refusal_of([&] { charge.add(test_site, bytes); }).value().reason;
  };
  script.heap().collect();
  ASSERT_GT(script.heap().budget().room(), 64 * KiB);
  EXPECT_EQ(answer(64 * KiB), Reason::fragmentation);
  EXPECT_EQ(answer(63 * KiB), Reason::floor);
}

TEST(Pages, OfEverySizeClassFitAtOnceUnderAnyCeilingThatHasRoomForTheirBlocks) {
  for (std::size_t ceiling = 64 * KiB; ceiling <= 4 * MiB; ceiling += 32 * KiB) {
    NativeHeap test(ceiling);
    for (const std::size_t bytes : class_sizes) String::make_unfilled(test.heap, bytes - 16);
    EXPECT_EQ(test.walks(), 0U) << ceiling;
  }
}

TEST(Pages, LeavePartOfWhatThePromiseAllowsToTheRestOfTheProcess) {
  for (const auto& [ceiling, most] : {std::pair{64 * KiB, 479 * KiB}, {16 * MiB, 20 * MiB + 144 * KiB}}) {
    EXPECT_EQ(NativeHeap(ceiling).heap.space().room(), most);
    EXPECT_EQ(BudgetModel(ceiling).max_footprint(), most);
  }
}

}  // namespace
}  // namespace coalmine
