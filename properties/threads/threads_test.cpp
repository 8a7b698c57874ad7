// ci/tsan runs these under ThreadSanitizer.
#include <atomic>

#include "properties/support/recursion.h"
#include "properties/support/workers.h"

namespace coalmine {
namespace {

TEST(Threads, HeapsOnSeveralThreadsShareNothing) {
  on_four_threads([] {
    EXPECT_EQ(transcript(R"(
        ceiling 256KiB
        o = object(); finalized = 0
        repeat(2000, set(o, key(), parse_json("[\"a\"]")), if(less(100, size(o)), o = object()))
        repeat(100, wrap(1KiB, fn(finalized = add(finalized, 1)))); low_memory(); print(finalized)
        f = fn(call(f)); try(call(f), print(caught()))
        repeat(1000000, set(o, key(), canary())))"),
              "100 RangeError: out of memory [MemoryLimitError]");
  });
}

TEST(Threads, OneProgramServesRuntimesOnSeveralThreads) {
  const Program program(scenario_of(deep_function + R"(call(deep, 200); text = add("a", "b"))").body,
                        language);
  on_four_threads([&] {
    Runtime runtime(program);
    for (const ExecutorKind kind : executors) EXPECT_EQ(runtime.run(kind).ending, Ending::completes);
  });
}

TEST(Threads, AVmMovesAwayWhileItsOldThreadGoesOnUsingItsStacks) {
  const std::array depth{Value::integer(300)};
  for (const ExecutorKind kind : executors) {
    ThreadStacks home;
    Script resident(deep_function + "call(deep, 300)", {.thread = &home});
    Script traveller(deep_function, {.thread = &home});
    auto executor = make_executor(traveller.runtime, kind);
    traveller.runtime.run(*executor);
    const Value deep = traveller.runtime.global("deep");
    executor->call(deep, depth);

    const std::jthread worker([&] {
      ThreadStacks away;
      executor->move_to(away);
      executor->call(deep, depth);
      traveller.heap().collect();
      executor.reset();
      EXPECT_EQ(away.records.chargeable_bytes(), 0U);
      EXPECT_EQ(traveller.heap().budget().external_bytes(), 0U);
    });
    EXPECT_EQ(resident.run(kind).ending, Ending::completes);
  }
}

TEST(Threads, TheTreeExecutorStopsAtTheEndOfTheStackOfTheThreadThatItHasMovedTo) {
  Script script(caught_recursion("call(f)"));
  const auto executor = make_tree_executor(script.runtime);
  ThreadStacks& home = script.runtime.thread();
  script.runtime.run(*executor);
  on_a_stack_of(MiB, [&] {
    ThreadStacks away;
    executor->move_to(away);
    script.runtime.run(*executor);
  });
  executor->move_to(home);
  EXPECT_EQ(script.output, "RangeError: out of memory RangeError: out of memory");
}

TEST(Threads, TeardownOnWorkersDisposesOfEveryWrapperOnce) {
  on_four_threads([] { EXPECT_THAT(fates_after_teardown_on_a_worker(), testing::Each(Fate{1, 1})); });
}

#ifdef COALMINE_THREAD_SANITIZER
// The control: without it, a build that had lost its instrumentation would pass.
TEST(ThreadsDeathTest, OneHeapOnTwoThreadsAtOnceIsReported) {
  const auto race = [] {
    Heap heap;
    std::atomic_bool done = false;
    const std::jthread other([&] {
      heap.collect();
      done.store(true, std::memory_order_relaxed);  // relaxed, so that it orders nothing
    });
    while (!done.load(std::memory_order_relaxed)) std::this_thread::yield();
    heap.collect();
  };
  EXPECT_DEATH((race(), std::abort()), "data race");
}
#endif

}  // namespace
}  // namespace coalmine
