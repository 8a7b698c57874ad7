// A pass means that the program was checked, and a finding that it is wrong.
#include <cerrno>

#include "properties/stress/cells.h"

namespace coalmine {
namespace {

class Trust : public Cells {};
INSTANTIATE_TEST_SUITE_P(, Trust, each_store, by_name);

TEST_P(Trust, ARuntimeThatDoesNotReportItsBirthsIsVacuous) {
  const Verified run = stress({}, cells({"hides_births", "churn"}));
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "no call of coalmine_malloc, coalmine_realloc or coalmine_born"));
}

TEST_P(Trust, ARuntimeThatDoesNotReportItsDeathsIsVacuous) {
  const Verified run = stress({}, cells({"hides_deaths", "frees_scratch", "local", "local"}));
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "no call of coalmine_free or coalmine_swept"));
}

TEST_P(Trust, AFieldThatWasNeverSetIsNamedWithItsBirthplace) {
  const Verified run = stress({}, cells({"half_made"}));
  ASSERT_EQ(signatures(run), Words{"crash:half_made"}) << run.errors;
  EXPECT_TRUE(contains(run.errors, "the collector followed a field that was never set"));
  expect_reproduces(run.report.findings[0]);
}

TEST_P(Trust, ACollectionThatNeverEndsIsVacuous) {
  const Verified run = stress({}, cells({"churn", "never_ends_a_collection", "local"}));
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "no call of coalmine_collected"));
}

TEST_P(Trust, APauseThatNeverEndsIsVacuous) {
  const Verified run = stress({}, cells({"churn", "pause", "local"}));
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "no call of coalmine_resume"));
  expect_undisturbed(cells({"churn", "pause", "churn", "resume"}));
  expect_undisturbed(cells({"churn", "pause"}));
}

TEST_P(Trust, AKnownBugDoesNotCoverForAPauseThatNeverEnds) {
  write("known", "swept-in-flight:local\n");
  EXPECT_EQ(stress({"--suppressions", "known"}, cells({"local", "churn", "pause", "global"})).code, 3);
}

TEST_P(Trust, OneTestAmongOthersMayEndInAPause) {
  const Verified run =
      stress({}, {"sh", "-c",
                  shell_command(cells({"churn", "pause", "churn"})) + ';' + shell_command(cells({"churn"}))});
  EXPECT_EQ(run.code, 0);
  EXPECT_TRUE(contains(run.errors, "no call of coalmine_resume"));
}

TEST_P(Trust, AKnownBugHidesNoOtherThatLosesAValueFromTheSamePlace) {
  write("known", "swept-in-flight:last_key\n");
  for (const char* word : {"loses_literals_in_two_ways", "loses_two_at_once"}) {
    const Verified run = stress({"--suppressions", "known"}, cells({word}));
    EXPECT_EQ(run.code, 1);
    ASSERT_EQ(signatures(run), (Words{"swept-in-flight:last_key", "swept-in-flight:last_value"}))
        << run.errors;
    expect_reproduces(run.report.findings[1]);
  }
}

TEST_P(Trust, WhatALostValuePointsToIsNoBugOfItsOwn) {
  EXPECT_EQ(signatures(stress({"--keep-going"}, cells({"loses_a_chain"}))),
            Words{"swept-in-flight:last_key"});
}

TEST_P(Trust, ARuntimeWithoutUnwindTablesIsVacuous) {
  const Verified run = stress({}, cells({"churn"}, built("tests/cells-no-tables")));
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "unwind-tables"));
}

TEST_F(Stress, TheAgentLeaksNothingForAThread) {
  expect_undisturbed({built("tests/habits-lsan"), "uses_threads"});
}

TEST_P(Trust, ThreadSanitizerHidesNoBug) {
  EXPECT_EQ(signatures(stress({}, cells({"local"}, built("tests/cells-tsan")))),
            Words{"swept-in-flight:local"});
  expect_undisturbed(cells({"churn"}, built("tests/cells-tsan")));
}

TEST_P(Trust, AnEmulatorHidesNoBug) {
  const auto emulated = [](const char* word) {
    Words command = cells({word});
    command.insert(command.begin(), "qemu-x86_64");
    return command;
  };
  EXPECT_EQ(stress({}, emulated("local")).code, 1);
  expect_undisturbed(emulated("churn"));
}

TEST_P(Trust, ASystemCallThatFailsOrDoesNothingHidesNoBug) {
  for (const int cause : {0, ENOSYS}) {
    const std::string filtered = shell_command({built("tests/denying"), "madvise=" + std::to_string(cause),
                                                "prctl=" + std::to_string(cause), "pidfd_open=38", "--"});
    const Exit mistaken = shell(filtered + " coalmine stress -- " + shell_command(cells({"local"})));
    EXPECT_TRUE(contains(mistaken.errors, "signature: swept-in-flight:local\n"));
    EXPECT_EQ(shell(filtered + " coalmine stress -- " + shell_command(cells({"churn"}))).code, 0);
  }
}

TEST_P(Trust, SignalsMayArriveAtAnyTime) {
  for (const char* timer : {"timer", "masked_timer", "profiler"}) {
    expect_undisturbed(cells({timer, "churn", "churn", "churn"}));
    expect_undisturbed(cells({"threaded", timer, "churn"}));
  }
}

TEST_P(Trust, ATimerHidesNoBug) {
  EXPECT_EQ(signatures(stress({}, cells({"masked_timer", "local"}))), Words{"swept-in-flight:local"});
}

TEST_P(Trust, AForkedChildIsAsReadyAsItsParent) { expect_undisturbed(cells({"ready", "forks", "churn"})); }

TEST_P(Trust, AForkedChildIsChecked) {
  EXPECT_EQ(signatures(stress({}, cells({"churn", "ready", "forks", "local"}))),
            Words{"swept-in-flight:local"});
}

TEST_F(Stress, AWatchLeavesEachPageItsPermissions) {
  expect_undisturbed({built("tests/cells"), "paged", "runs_code_beside_cells"});
  expect_undisturbed({built("tests/cells"), "paged", "protects_its_page"});
}

}  // namespace
}  // namespace coalmine
