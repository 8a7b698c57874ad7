#include "properties/support/native_heap.h"
#include "properties/support/recursion.h"
#include "properties/support/steps.h"

namespace coalmine {
namespace {

constexpr std::size_t free_bytes = RawStack::free_entries * sizeof(Value);

struct StackGrowth : testing::Test, NativeHeap {
  StackGrowth() { account.open(stack, false); }

  void push(std::size_t entries) {
    account.grow(stack, entries);
    stack.extend(entries);
  }
  // By how much a full stack of 8 KiB grows for one more entry, with this much room.
  std::size_t growth_with(std::size_t room) {
    push(1024);
    fill(room);
    push(1);
    return stack.capacity_bytes() - 8 * KiB;
  }

  Stack<Value> stack;
  StackAccount account{heap};
};

TEST_F(StackGrowth, IsChargedForCapacityPastTheFirst64Entries) {
  push(64);
  EXPECT_EQ(budget.used(), 0U);
  push(1);
  EXPECT_EQ(stack.capacity_bytes(), 2 * free_bytes);
  EXPECT_EQ(budget.used(), free_bytes);
}

TEST_F(StackGrowth, DoublesWhileThatLeavesRoomForTheCopy) { EXPECT_EQ(growth_with(24 * KiB), 8 * KiB); }

TEST_F(StackGrowth, ThenTakesHalfOfWhatIsLeft) {
  EXPECT_EQ(growth_with(10 * KiB), KiB);
  EXPECT_EQ(account.debt(), 0U);
}

TEST_F(StackGrowth, ThenTakesWhatTheFrameNeedsAsDebtWithoutCollecting) {
  EXPECT_EQ(growth_with(8 * KiB), sizeof(Value));
  EXPECT_EQ(account.debt(), sizeof(Value));
  EXPECT_EQ(budget.room(), 8 * KiB);
  EXPECT_EQ(walks(), 0U);
  EXPECT_TRUE(budget.checkpoint_due());
}

TEST_F(StackGrowth, SettlingUsesTheLastResort) {
  string(6000);
  growth_with(8 * KiB);
  account.settle();
  EXPECT_EQ(walks(), 1U);
  EXPECT_EQ(account.debt(), 0U);
  EXPECT_EQ(budget.used(), ballast.bytes() + stack.chargeable_bytes());
}

TEST_F(StackGrowth, SettlingWantsRoomForTheDebtAndAFurtherQuarter) {
  growth_with(8 * KiB);
  const std::size_t largest = stack.capacity_bytes();
  const Refusal refusal = refusal_of([&] { account.settle(); }).value();
  EXPECT_EQ(refusal.path, Path::settle);
  EXPECT_EQ(refusal.bytes, 2 * (sizeof(Value) + largest / 4) + largest);
  EXPECT_THROW(account.settle(), RangeError);
}

TEST_F(StackGrowth, AStackAtFourTimesItsUseShrinksToTwicePayingDebtFirst) {
  push(1024);
  stack.truncate(257);
  account.shrink(true);
  EXPECT_EQ(stack.capacity_bytes(), 8 * KiB);
  fill(0);
  push(768);
  stack.truncate(256);
  account.shrink(true);
  EXPECT_EQ(stack.capacity_bytes(), 4 * KiB);
  EXPECT_EQ(account.debt(), 0U);
  EXPECT_EQ(budget.room(), 4 * KiB);
}

TEST(StackModel, CapacityIsChargedOrOwedAndEveryChargedGrowthLeavesRoomForItsCopy) {
  enum { pop, settle, shrink, squeeze, relax, push, actions = push + 3 };
  for_all_steps(actions, [](Steps steps) {
    NativeHeap test(64 * KiB);
    std::array<Stack<std::uint32_t>, 3> stacks;
    std::array<std::vector<std::uint32_t>, 3> models;
    std::optional<StackAccount> account(std::in_place, test.heap);
    for (auto& stack : stacks) account->open(stack, &stack == stacks.data());
    const auto charged = [&] { return test.budget.used() - test.ballast.bytes(); };

    for (const Step& step : steps) {
      auto& stack = stacks[step.first % 3];
      auto& model = models[step.first % 3];
      if (step.action >= push) {
        const std::size_t room = test.budget.room();
        const std::uint64_t walks = test.walks();
        const std::size_t largest =
            std::max({stacks[0].capacity_bytes(), stacks[1].capacity_bytes(), stacks[2].capacity_bytes()});
        const std::size_t count = step.second % 500;
        account->grow(stack, count);
        ASSERT_TRUE(stack.has_room(count));
        std::fill_n(stack.extend(count), count, step.second);
        model.insert(model.end(), count, step.second);
        const std::size_t growth = room - test.budget.room();
        ASSERT_TRUE(growth == 0 || 2 * growth + largest <= room);
        ASSERT_EQ(test.walks(), walks);
      }
      if (step.action == pop) model.resize(step.second % (model.size() + 1)), stack.truncate(model.size());
      if (step.action == settle) {
        const bool refused = refusal_of([&] { account->settle(); }).has_value();
        ASSERT_EQ(account->debt() > 0, refused);
      }
      if (step.action == shrink) account->shrink(true);
      if (step.action == squeeze) test.fill(step.second % (test.budget.room() + 1));
      if (step.action == relax) test.ballast.release();

      std::size_t chargeable = 0;
      for (const auto& each : stacks) chargeable += each.chargeable_bytes();
      ASSERT_EQ(charged() + account->debt(), chargeable);
      ASSERT_TRUE(std::ranges::equal(stack.entries(), model));
    }
    stacks[0].truncate(0);
    account.reset();
    ASSERT_EQ(charged(), 0U);
    ASSERT_EQ(stacks[0].chargeable_bytes(), 0U);
  });
}

TEST(Recursion, EndsInACatchableRangeErrorByEveryRoute) {
  for (const std::string& route : routes_of_recursion) {
    EXPECT_EQ(transcript("ceiling 1MiB\n" + caught_recursion(route)), "RangeError: out of memory") << route;
  }
}

TEST(Recursion, NeverOverflowsASmallThreadStack) {
  on_a_stack_of(128 * KiB, [] {
    for (const std::string& route : routes_of_recursion) {
      EXPECT_EQ(transcript("ceiling 16MiB\n" + caught_recursion(route)), "RangeError: out of memory")
          << route;
    }
  });
}

TEST(Recursion, ThatIsNotCaughtListsAHundredFrames) {
  for (const ExecutorKind kind : executors) {
    const Outcome outcome = Script("ceiling 1MiB\nf = fn(call(f))\ncall(f)").run(kind);
    EXPECT_EQ(outcome.ending, Ending::refusal);
    EXPECT_THAT(outcome.trace, testing::SizeIs(100));
    EXPECT_EQ(outcome.trace.back(), "call, line 3");
  }
}

TEST(Recursion, CollectsGarbageThatIsInItsWay) {
  const auto depth_after = [](const std::string& prelude) {
    Script script("ceiling 1MiB\nautomatic off\n" + prelude +
                  "\nn = 0; f = fn(n = add(n, 1), call(f)); call(f)");
    script.run();
    return script.integer("n");
  };
  EXPECT_GE(depth_after("string(900KiB)"), depth_after("") * 3 / 4);
}

TEST(Recursion, StopsAtTheDepthLimitIfThereIsOne) {
  EXPECT_EQ(transcript("depth 50\nn = 0; f = fn(n = add(n, 1), call(f)); try(call(f), print(n)); call(f)"),
            "50 [RangeError]");
}

TEST(Recursion, OnTheNativeStackIsChargedUntilItReturns) {
  Script script(R"(
      f = fn(if(arg(0), each(array(sub(arg(0), 1)), f), deep = used()))
      call(f, 1000)
      after = used())");
  script.run();
  EXPECT_GE(script.integer("deep") - script.integer("after"),
            2000 * NativeStack::level_bytes - NativeStack::free_bytes);
  EXPECT_EQ(script.heap().budget().external_bytes(), 0U);
}

TEST(Recursion, ThroughANativeFunctionWithALargeFrameIsChargedItsRealSize) {
  StandardFunctions functions;
  functions.add("bulky(function) -> any", "", [](Call& call) {
    std::array<volatile char, 16 * KiB> buffer{};
    call.runtime.call(call[0], {});
    return Value::integer(buffer.back());
  });
  Script script("ceiling 1MiB\nn = 0; f = fn(n = add(n, 1), bulky(f)); call(f)", {&functions});
  EXPECT_EQ(script.run().refusal.value().site, "native-stack");
  EXPECT_LE(script.integer("n"), (MiB + NativeStack::free_bytes) / (16 * KiB) + 1);
}

TEST(Recursion, InTheVmDoesNotUseTheNativeStack) {
  on_a_stack_of(128 * KiB, [] {
    Script script("f = fn(if(arg(0), add(call(f, sub(arg(0), 1)), 1), 0)); print(call(f, 200000))");
    script.run(ExecutorKind::bytecode);
    EXPECT_EQ(script.output, "200000");
  });
}

TEST(ThreadStacks, ShrinkWhenTheirVmIsDestroyedEvenAfterAnUncaughtError) {
  ThreadStacks thread;
  Script script("ceiling 1MiB\nf = fn(call(f))", {.thread = &thread});
  script.run();
  const std::size_t before = script.heap().budget().used();
  for (const ExecutorKind kind : executors) {
    EXPECT_THROW(make_executor(script.runtime, kind)->call(script.runtime.global("f"), {}), RangeError);
    EXPECT_EQ(thread.records.chargeable_bytes() + thread.contexts.chargeable_bytes(), 0U);
    EXPECT_EQ(script.heap().budget().used(), before);
  }
}

TEST(ThreadStacks, AreChargedToTheHeapOfTheVmThatGrewThem) {
  ThreadStacks thread;
  Script first(deep_function, {.thread = &thread});
  Script second(deep_function, {.thread = &thread});
  first.run();
  second.run();
  const auto executor = make_bytecode_executor(first.runtime);
  executor->call(first.runtime.global("deep"), std::array{Value::integer(1000)});
  const std::size_t charged = first.heap().budget().external_bytes();
  EXPECT_EQ(charged, first.runtime.stack_bytes());
  second.runtime.enter(second.runtime.global("deep"), std::array{Value::integer(5000)});
  EXPECT_EQ(second.heap().budget().external_bytes(), 0U);
  EXPECT_EQ(first.heap().budget().external_bytes(), charged);
  EXPECT_EQ(first.runtime.stack_bytes(), charged);
}

TEST(ThreadStacks, ThatAVmHasLeftAreNotTouchedAndStayChargedUntilItIsDestroyed) {
  ThreadStacks first;
  ThreadStacks second;
  Script script(deep_function, {.thread = &first});
  auto executor = make_bytecode_executor(script.runtime);
  script.runtime.run(*executor);
  executor->call(script.runtime.global("deep"), std::array{Value::integer(1000)});
  const std::size_t left_behind = first.records.chargeable_bytes() + first.contexts.chargeable_bytes();
  ASSERT_GT(left_behind, 0U);

  executor->move_to(second);
  script.runtime.run(*executor);
  EXPECT_EQ(script.heap().budget().external_bytes(), left_behind);
  executor.reset();
  EXPECT_EQ(script.heap().budget().external_bytes(), 0U);
  EXPECT_EQ(first.records.chargeable_bytes() + first.contexts.chargeable_bytes(), left_behind);
}

}  // namespace
}  // namespace coalmine
