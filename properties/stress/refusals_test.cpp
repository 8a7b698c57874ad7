// --refuse tries each refusal in a copy of its process, and finds what a run for each would.
#include "properties/stress/stress.h"

namespace coalmine {
namespace {

class Refusing : public Stress, public testing::WithParamInterface<std::string> {
 protected:
  Refusing() { write("digits", "0123456789"); }

  Verified refuse(Words words) const {
    words.insert(words.begin(), built("tests/errands"));
    return stress({"--refuse"}, words);
  }

  bool was_disturbed() const { return std::filesystem::exists(folder / "disturbed"); }
};

TEST_F(Refusing, AHundredContextsNeedNoRunsOfTheirOwn) {
  const Verified run = refuse({"counts_runs", "always_leaks", "many"});
  EXPECT_EQ(run.code, 0) << run.errors;
  EXPECT_EQ(run.report.counts.at("refusals.forked"), 100U);
  EXPECT_EQ(run.report.counts.at("refusals.checked_for_leaks"), 100U);
  EXPECT_EQ(read("runs").size(), 5U);
}

TEST_F(Refusing, EachProcessOfASuiteIsCopied) {
  const std::string program = shell_command({built("tests/errands")});
  const Verified run =
      stress({"--refuse"}, {"sh", "-c", program + " many; " + program + " reads_file | cat"});
  EXPECT_EQ(run.code, 0) << run.errors;
  EXPECT_EQ(run.report.counts.at("refusals.forked"), 110U);
  EXPECT_FALSE(was_disturbed());
}

TEST_F(Refusing, CopyingGoesOnAfterACallWithAnEffect) {
  const Verified run = refuse({"changes_files", "many"});
  EXPECT_EQ(run.report.counts.at("refusals.forked"), 100U);
  EXPECT_EQ(run.report.counts.at("refusals.checked_for_leaks"), 103U);
}

TEST_F(Refusing, ACopyHasNoEffectOutsideItself) {
  for (const char* word :
       {"reads_file", "uses_pipe", "uses_socket", "changes_files", "shares_memory", "has_child"}) {
    const Verified run = refuse({word});
    EXPECT_EQ(run.code, 0) << word << run.errors;
    ASSERT_FALSE(was_disturbed()) << word;
  }
}

TEST_F(Refusing, ACopysOutputReachesNobody) {
  const Verified run = stress(
      {"--refuse"}, {"sh", "-c", "[ \"$($0 prints)\" = once ] || touch disturbed", built("tests/errands")});
  EXPECT_EQ(run.report.counts.at("refusals.forked"), 1U);
  EXPECT_FALSE(was_disturbed());
}

TEST_F(Refusing, ABugThatManyContextsShowIsConfirmedOnce) {
  const Verified run = refuse({"reads_file", "crashes_in_ten_ways"});
  EXPECT_EQ(signatures(run), Words{"crash:crashes_in_ten_ways"});
  EXPECT_EQ(run.report.counts.at("refusals"), 20U);
  EXPECT_EQ(run.report.counts.at("refusals.forked"), 19U);
}

TEST_F(Refusing, ASanitizerInTheProgramHidesNoLeak) {
  EXPECT_EQ(signatures(stress({"--refuse"}, {built("tests/habits-lsan"), "leaks_on_refusal"})),
            Words{"leak:leaks_on_refusal"});
}

TEST_F(Refusing, WithoutAFilterNothingIsCopied) {
  for (const char* result : {"prctl=0", "prctl=38"}) {
    const Exit run =
        shell(shell_command({built("tests/denying"), result, "--", "coalmine", "stress", "--refuse", "--",
                             built("tests/errands"), "changes_files", "frees_twice"}));
    EXPECT_TRUE(contains(run.errors, "signature: swept-in-flight:frees_twice\n"));
    EXPECT_FALSE(was_disturbed());
  }
}

INSTANTIATE_TEST_SUITE_P(, Refusing,
                         testing::Values("hangs", "reads_what_it_freed", "frees_twice", "leaks",
                                         "crashes_after_an_effect", "crashes_while_its_file_lasts",
                                         "crashes_if_its_worker_fails"),
                         by_name);

// A process with threads is never copied.
TEST_P(Refusing, ACopyHidesNothingThatARunShows) {
  const Verified copied = refuse({"reads_file", GetParam()});
  const Verified rerun = refuse({"threaded", "reads_file", GetParam()});
  ASSERT_EQ(copied.report.findings.size(), 1U) << copied.errors;
  EXPECT_EQ(signatures(copied), signatures(rerun));
  EXPECT_EQ(rerun.report.counts.at("refusals.forked"), 0U);
  expect_reproduces(copied.report.findings[0]);
}

}  // namespace
}  // namespace coalmine
