// The short cuts that Coalmine takes in a busy program lose no bug, and raise no alarm.
#include "properties/stress/stress.h"

namespace coalmine {
namespace {

Words busy(const std::string& work) { return {built("tests/busy"), work}; }

TEST_F(Stress, ABusyRuntimesBlocksKeepTheirContents) { expect_undisturbed(busy("keeps_contents")); }

TEST_F(Stress, AStaleWriteOrASecondFreeIsFoundLateInARun) {
  for (const std::string work : {"writes_late", "frees_twice_late"})
    EXPECT_EQ(signatures(stress({}, busy(work))), Words{"swept-in-flight:" + work});
}

TEST_F(Stress, ASanitizerStillSeesABusyRuntimesBlocks) {
  const Verified run = stress({}, {built("tests/busy-asan"), "overflows_late"});
  EXPECT_NE(run.code, 0);
  EXPECT_TRUE(contains(run.errors, "heap-buffer-overflow"));
}

TEST_F(Stress, AHandlerMayPassAWatchedPageToTheKernel) {
  expect_undisturbed({built("tests/interrupted")});
  expect_undisturbed({built("tests/interrupted"), "nests"});
}

TEST_F(Stress, ABugIsFoundAmongThousandsOfRecursiveStacks) {
  EXPECT_EQ(signatures(stress({}, busy("recurses"))), Words{"swept-in-flight:leaf_with_bug"});
}

TEST_F(Stress, ABugIsFoundBehindAnAllocatorThatFillsAContext) {
  EXPECT_EQ(signatures(stress({}, busy("has_deep_allocator"))), Words{"swept-in-flight:caller_with_bug"});
}

}  // namespace
}  // namespace coalmine
