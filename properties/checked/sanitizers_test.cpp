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

}  // namespace
}  // namespace coalmine
