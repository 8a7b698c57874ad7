#include "properties/support/counted_half.h"
#include "properties/support/native_heap.h"
#include "properties/support/script.h"
#include "properties/support/steps.h"

namespace coalmine {
namespace {

constexpr Fate untouched{0, 0};
constexpr Fate finished{1, 1};

struct WrapperHeap {
  Wrapper& wrap(std::size_t index, CountedHalf::Finalizer finalizer = {}, std::size_t bytes = 0) {
    return CountedHalf::wrap(*heap, fates[index], std::move(finalizer), bytes);
  }
  NativeHalf& half(Wrapper& wrapper) { return *wrapper.half(*heap); }
  void collect_and_turn() {
    heap->collect();
    host.turn();
  }
  // Each half retains the one before it, which was queued first and so waits for another round.
  std::pair<NativeHalf*, NativeHalf*> chain(std::size_t length) {
    NativeHalf* const first = &half(wrap(0, {}, KiB));
    NativeHalf* last = first;
    for (std::size_t i = 1; i < length; ++i) {
      NativeHalf& next = half(wrap(i, {}, KiB));
      next.link(*std::exchange(last, &next));
    }
    return {first, last};
  }
  std::ptrdiff_t disposed() const { return std::ranges::count(fates, 1, &Fate::disposed); }

  std::array<Fate, 200> fates;
  RecordingHost host;
  std::optional<Heap> heap{HeapOptions{.ceiling = MiB, .automatic = false, .finalizers = {.host = &host}}};
  Finalizers& finalizers = heap->finalizers();
};

struct Finalizer : testing::Test, WrapperHeap {};

TEST_F(Finalizer, WaitsForTheHostsTask) {
  wrap(0, {}, 1000);
  heap->collect();
  EXPECT_EQ(fates[0], untouched);
  host.turn();
  EXPECT_EQ(fates[0], finished);
  EXPECT_EQ(heap->budget().external_bytes(), 0U);
}

TEST_F(Finalizer, AHalfIsMadeOnlyOnceItIsPaidFor) {
  EXPECT_THROW(wrap(0, {}, MiB), RangeError);
  heap->collect();
  EXPECT_EQ(fates[0], untouched);
  EXPECT_EQ(heap->budget().used(), 0U);
}

TEST_F(Finalizer, AHalfHasTheAlignmentThatItAsksFor) {
  struct alignas(64) Aligned : NativeHalf {
    using NativeHalf::NativeHalf;
  };
  for (int i = 0; i < 8; ++i)
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&half(Wrapper::make<Aligned>(*heap, 0))) % 64, 0U);
}

TEST_F(Finalizer, IsNotQueuedByAYoungCollection) {
  wrap(0);
  heap->collect({Scope::young});
  host.turn();
  EXPECT_EQ(fates[0], untouched);
  collect_and_turn();
  EXPECT_EQ(fates[0], finished);
}

TEST_F(Finalizer, NeverRunsInsideAGateOrAChargeWhoseRefusalSaysWhatIsWaiting) {
  wrap(0, {}, 600 * KiB);
  const std::size_t bytes = heap->budget().used() - sizeof(Wrapper);
  const Refusal at_gate = refusal_of([&] { heap->budget().gate(test_site, 600 * KiB); }).value();
  heap->collect();
  const Refusal at_charge = refusal_of([&] { Charge(*heap).add(test_site, 600 * KiB); }).value();
  EXPECT_EQ(fates[0], untouched);
  EXPECT_EQ(at_gate.waiting_bytes, bytes);
  EXPECT_THAT(describe(at_charge), testing::HasSubstr(std::to_string(bytes) + " bytes wait on finalizers"));
}

TEST_F(Finalizer, FindsItsWrapperWholeAfterFurtherCollections) {
  CanaryLedger ledger;
  Wrapper& wrapper = wrap(0, [&](Wrapper&) {
    heap->collect();
    EXPECT_EQ(ledger.recycled, 0U);
  });
  {
    const NurseryScope nursery(*heap);
    wrapper.data = Canary::make(*heap, &ledger);
  }
  for (const Scope scope : {Scope::full, Scope::young, Scope::full}) heap->collect({scope});
  host.turn();
  EXPECT_EQ(fates[0], finished);
  heap->collect();
  EXPECT_EQ(ledger.recycled, 1U);
}

TEST_F(Finalizer, OfAProtectedWrapperEndsByRearming) {
  NativeHalf& retained = half(wrap(0));
  retained.retain();
  collect_and_turn();
  collect_and_turn();
  EXPECT_EQ(fates[0], (Fate{2, 0}));
  retained.release();
  collect_and_turn();
  EXPECT_EQ(fates[0], (Fate{3, 1}));
}

TEST_F(Finalizer, IsSkippedForAHandleThatWasFreedRearmedOrReusedInTheQueue) {
  Wrapper& freed = wrap(0);
  Wrapper& rearmed = wrap(1);
  wrap(2);
  heap->collect();
  ASSERT_TRUE(finalizers.dispose(freed));
  finalizers.rearm(rearmed);
  {
    const Persistent revived(*heap, test_root, rearmed);
    const Persistent reuser(*heap, test_root, wrap(3));
    heap->collect({Scope::young});
    collect_and_turn();
    EXPECT_THAT(std::span(fates).first(4), testing::ElementsAre(Fate{0, 1}, untouched, finished, untouched));
  }
  collect_and_turn();
  EXPECT_THAT(std::span(fates).first(4), testing::ElementsAre(Fate{0, 1}, finished, finished, finished));
}

TEST_F(Finalizer, ThatThrowsAllocatesCollectsOrIsRefusedLosesNoneOfTheQueue) {
  wrap(0, [](Wrapper&) { throw std::runtime_error("thrown"); });
  wrap(1, [&](Wrapper&) { String::make_unfilled(*heap, 600 * KiB); });
  wrap(2, [&](Wrapper&) { heap->collect(); });
  wrap(3, [&](Wrapper&) { heap->budget().gate(test_site, MiB); });
  wrap(4, [&](Wrapper&) { String::make_unfilled(*heap, MiB); });
  wrap(5);
  collect_and_turn();
  EXPECT_THAT(std::span(fates).first(6), testing::Each(finished));
  EXPECT_THAT(host.warnings, testing::SizeIs(3));
}

TEST_F(Finalizer, DoesNotRunInsideAnother) {
  wrap(0, [&](Wrapper&) {
    finalizers.drain();
    finalizers.collect_all_available();
    EXPECT_EQ(fates[1], untouched);
  });
  wrap(1);
  collect_and_turn();
  EXPECT_EQ(fates[1], finished);
}

TEST_F(Finalizer, ALowMemoryNoticeFreesACascadeWithNoTurnOfTheLoop) {
  chain(5);
  EXPECT_EQ(finalizers.collect_all_available(), 6U);
  EXPECT_EQ(disposed(), 5);
  EXPECT_EQ(heap->budget().used(), 0U);
}

TEST_F(Finalizer, ALowMemoryNoticeStopsAfterSevenRounds) {
  chain(10);
  EXPECT_EQ(finalizers.collect_all_available(), 7U);
  EXPECT_EQ(heap->collections(Scope::full), 7U);
  EXPECT_EQ(disposed(), 7);
}

TEST(Cycle, ThroughNativeHalvesComesApartAlikeWithDeferredAndSynchronousDrains) {
  const auto final_state = [](const std::function<void(WrapperHeap&)>& free_it) {
    WrapperHeap test;
    const auto [first, last] = test.chain(4);
    first->link(*last);
    const Persistent bystander(*test.heap, test_root, test.wrap(4));
    last->link(test.half(*bystander.value.as<Wrapper>()));
    free_it(test);
    EXPECT_EQ(test.disposed(), 4);
    EXPECT_EQ(test.fates[4], untouched);
    return std::pair(test.fates, test.heap->budget().used());
  };
  EXPECT_EQ(final_state([](WrapperHeap& test) { test.finalizers.collect_all_available(); }),
            final_state([](WrapperHeap& test) {
              for (unsigned i = 0; i < Finalizers::max_rounds; ++i) test.collect_and_turn();
            }));
}

TEST_F(Finalizer, ACycleThatTheHostRetainsKeepsItsLinks) {
  const auto [first, last] = chain(3);
  first->link(*last);
  first->retain();
  finalizers.collect_all_available();
  EXPECT_EQ(disposed(), 0);
  EXPECT_THAT(last->links(), testing::SizeIs(1));
}

TEST_F(Finalizer, TeardownFinalizesAndDisposesOfEveryWrapperOnce) {
  wrap(3);
  heap->collect();
  const auto [first, last] = chain(3);
  first->link(*last);
  half(wrap(4)).retain();
  wrap(5, [&](Wrapper&) { heap->collect(); });
  finalizers.tear_down();
  heap.reset();
  host.turn();  // the task that was posted is harmless now
  EXPECT_THAT(std::span(fates).first(6), testing::Each(finished));
}

TEST(HandleModel, ThePendingBitDecidesWhatIsFinalized) {
  enum { make, drop, revive, retain, release, rearm, dispose, collect_young, collect, drain, actions };
  struct Model {
    Wrapper* wrapper = nullptr;
    std::unique_ptr<Persistent> root;
    int retains = 0;
    bool pending = false;
    Fate fate;
  };
  for_all_steps(actions, [](Steps steps) {
    WrapperHeap test;
    std::vector<Model> models;
    for (const Step& step : steps) {
      std::vector<Model*> armed;
      for (Model& model : models) {
        if (model.fate.disposed == 0) armed.push_back(&model);
      }
      Model* const one = armed.empty() ? nullptr : armed[step.first % armed.size()];
      switch (one == nullptr ? std::uint32_t{make} : step.action) {
        case make: models.push_back({&test.wrap(models.size())}); break;
        case drop: one->root.reset(); break;
        case revive: one->root = std::make_unique<Persistent>(*test.heap, test_root, one->wrapper); break;
        case retain: test.half(*one->wrapper).retain(), ++one->retains; break;
        case release: test.half(*one->wrapper).release(), one->retains = std::max(one->retains - 1, 0); break;
        case rearm: test.finalizers.rearm(*one->wrapper), one->pending = false; break;
        case dispose:
          one->fate.disposed = one->retains == 0 ? 1 : 0;
          ASSERT_EQ(test.finalizers.dispose(*one->wrapper), one->retains == 0);
          break;
        case collect_young: test.heap->collect({Scope::young}); break;
        case collect:
          test.heap->collect();
          for (Model* model : armed) model->pending |= model->root == nullptr;
          break;
        default:
          test.host.turn();
          for (Model* model : armed) {
            if (std::exchange(model->pending, false))
              model->fate = {model->fate.finalized + 1, model->retains == 0};
          }
      }
      for (std::size_t i = 0; i < models.size(); ++i)
        ASSERT_EQ(test.fates[i], models[i].fate) << "wrapper " << i;
    }
    test.finalizers.tear_down();
    for (std::size_t i = 0; i < models.size(); ++i) {
      const Fate before = models[i].fate;
      ASSERT_EQ(test.fates[i], (Fate{before.finalized + 1 - before.disposed, 1})) << "wrapper " << i;
    }
  });
}

}  // namespace
}  // namespace coalmine
