#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

#include "engine/values/string.h"
#include "properties/checked/verified.h"
#include "properties/support/native_heap.h"
#include "properties/support/recursion.h"
#include "properties/support/workers.h"

namespace coalmine {
namespace {

void recurse_by_every_route() {
  for (const std::string& route : routes_of_recursion) {
    EXPECT_EQ(transcript("ceiling 16MiB\n" + caught_recursion(route)), "RangeError: out of memory") << route;
  }
}

TEST(UnderAsan, RecursionNeverOverflowsTheMainStack) { recurse_by_every_route(); }

TEST(UnderAsan, RecursionNeverOverflowsASmallThreadStack) {
  on_a_stack_of(128 * KiB, recurse_by_every_route);
}

TEST(UnderAsan, RecursionByEveryRouteGivesNoFinding) {
  for (const std::string& route : routes_of_recursion) {
    const Verification result = verified("ceiling 64KiB\ninject novel\n" + caught_recursion(route));
    EXPECT_FALSE(result.finding) << route << ": " << result.detail;
  }
}

TEST(UnderAsan, TeardownOnWorkersDisposesOfEveryWrapperOnceAndLeaksNothing) {
  on_four_threads([] { EXPECT_THAT(fates_after_teardown_on_a_worker(), testing::Each(Fate{1, 1})); });
  EXPECT_EQ(__lsan_do_recoverable_leak_check(), 0);
}

TEST(UnderAsanDeathTest, ASweptBlockAndARedZoneArePoisoned) {
  const auto read = [](const volatile char* byte) { return *byte; };
  for (const std::size_t size : {std::size_t{5}, 20 * KiB}) {
    NativeHeap test;
    const char* bytes = test.string(size).data();
    EXPECT_DEATH(read(bytes + size), "AddressSanitizer");
    test.heap.collect();
    test.string(size);
    EXPECT_DEATH(read(bytes), "use-after-poison");
  }
}

// Any target may replay what the reader's own has found.
TEST(UnderAsanDeathTest, TheReaderThePrinterAndTheResolverAreSanitized) {
  const auto poison = [](const auto& field) { __asan_poison_memory_region(&field, sizeof(field)); };
  const Scenario read = scenario_of("7");
  Scenario empty;
  EXPECT_DEATH((poison(empty.header.steps), try_read_scenario("coalmine 1\nsteps 5", empty)),
               "use-after-poison");
  EXPECT_DEATH((poison(read.body[0].number), print_scenario(read)), "use-after-poison");
  EXPECT_DEATH((poison(read.body[0].number), Program(read.body, language)), "use-after-poison");
}

}  // namespace
}  // namespace coalmine
