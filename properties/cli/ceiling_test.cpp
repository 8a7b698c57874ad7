#include "properties/support/end_to_end.h"
#include "stress/ceiling/idle_size.h"
#include "stress/ceiling/sweep.h"

namespace coalmine {
namespace {

using Words = std::vector<std::string>;

class Ceiling : public EndToEnd {
 protected:
  Verified sweep_of(Words flags, const Words& command) const {
    flags.insert(flags.begin(), "ceiling");
    flags.emplace_back("--");
    flags.insert(flags.end(), command.begin(), command.end());
    return verify(flags);
  }

  Verified sweep_of_script(const Words& flags, const std::string& script) const {
    return sweep_of(flags, {"sh", "-c", script});
  }

  // The one finding of a run that must have exactly one.
  static Finding only_finding(const Verified& run) {
    EXPECT_EQ(run.code, 1) << run.errors;
    EXPECT_EQ(run.report.findings.size(), 1) << run.errors;
    return run.report.findings.at(0);
  }

  const std::string careful = built("tests/crashes_near_limit");
  const std::string costly = built("tests/costly_start");
  const std::string greedy = built("tests/ignores_limit");
};

TEST_F(Ceiling, AnHonestProgramIsCleanAndItsThresholdIsFoundToTheByte) {
  const Verified run = sweep_of({"--from", "64k", "--to", "16M"}, {careful, "{bytes}", "0"});
  ASSERT_EQ(run.code, 0) << run.errors;
  ASSERT_EQ(run.report.checks.size(), 2);
  EXPECT_EQ(run.report.checks[0].name, "ceilings 65,536 to 2,999,999");
  EXPECT_EQ(run.report.checks[0].detail, "refused (exit 1)");
  EXPECT_EQ(run.report.checks[1].name, "ceilings 3,000,000 to 16,777,216");
  EXPECT_EQ(run.output, "");
  EXPECT_TRUE(contains(run.errors, "peak resident"));
}

TEST_F(Ceiling, EveryRunIsInTheTableAndThePlot) {
  const Report report = sweep_of({"--dense", "4"}, {careful, "{bytes}", "0"}).report;
  std::size_t marks = 0;
  for (const Series& series : report.plots.at(0).series) marks += series.marks ? series.points.size() : 0;
  EXPECT_EQ(marks, report.counts.at("runs"));
  EXPECT_EQ(report.tables.at(0).rows.size(), marks);
}

TEST_F(Ceiling, ACrashInABandOfOneByteUnderTheThresholdIsFoundAndReplays) {
  const Finding finding = only_finding(sweep_of({}, {careful, "{bytes}", "1"}));
  EXPECT_EQ(finding.signature, "crash:crashes_near_limit:SIGSEGV");
  EXPECT_TRUE(contains(finding.message, "3,000,000 bytes"));
  const Exit replay = shell(finding.reproduce);
  EXPECT_EQ(replay.code, 1);
  EXPECT_TRUE(contains(replay.errors, finding.signature));
}

TEST_F(Ceiling, ABandWithCleanRefusalsOnBothSidesIsFoundWithItsEdges) {
  const Finding finding = only_finding(sweep_of({}, {careful, "{bytes}", "1000", "3000"}));
  EXPECT_TRUE(contains(finding.message, "from 3,000,000 to 3,000,999 bytes"));
}

TEST_F(Ceiling, AProgramThatIgnoresItsLimitIsOverItsCeilingAndReplays) {
  const Finding finding = only_finding(
      sweep_of({"--to", "8M", "--steps", "3", "--idle", greedy + " {bytes} 0"}, {greedy, "{bytes}", "16"}));
  EXPECT_EQ(finding.signature, "over-ceiling:ignores_limit");
  EXPECT_TRUE(contains(shell(finding.reproduce).errors, finding.signature));
}

TEST_F(Ceiling, AProgramThatNoCeilingStopsNeedsNoIdleSize) {
  for (const char* mebibytes : {"8", "48"}) {
    const Finding finding = only_finding(sweep_of({"--steps", "2"}, {greedy, "{bytes}", mebibytes}));
    EXPECT_EQ(finding.kind, FindingKind::over_ceiling);
  }
  const Verified roomy = sweep_of({"--steps", "2", "--from", "64M"}, {greedy, "{bytes}", "16"});
  EXPECT_EQ(roomy.code, 3);
  EXPECT_TRUE(contains(roomy.errors, "lower --from"));
}

TEST_F(Ceiling, AProgramWithALimitThatTheSweepNeverReachedMayBeLargeWhenIdle) {
  const Verified run = sweep_of_script({"--steps", "2"}, greedy + " 0 16; test {bytes} -ge 1000");
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "it ignores a ceiling of 1 MiB; give --idle"));
}

// For a program that is the same under every ceiling. The sizes are in MiB.
std::uint64_t idle_estimate(std::uint64_t peak, std::uint64_t code, std::uint64_t unit) {
  const auto run = [&](std::uint64_t) { return CeilingRun{.peak_resident = peak << 20, .code = code << 20}; };
  return estimate_idle({{1 << 20, run(0)}, {2 << 20, run(0)}}, unit, run).most >> 20;
}

TEST(IdleSize, AProgramWithMuchCodeMayHaveMuchData) { EXPECT_EQ(idle_estimate(44, 32, 1), 44U); }

TEST(IdleSize, AnInterpreterMayHaveMoreDataThanCode) { EXPECT_EQ(idle_estimate(22, 9, 1), 22U); }

TEST(IdleSize, CompletingInAMebibyteDoesNotShowThatALimitIsIgnored) {
  EXPECT_EQ(idle_estimate(20, 2, 1), 8U);
  EXPECT_EQ(idle_estimate(20, 2, 1 << 20), 20U);
}

TEST_F(Ceiling, AFindingReplaysFromAnotherDirectory) {
  write("vm.sh", "test $1 -ge 4 || kill -SEGV $$");
  const Finding finding = only_finding(sweep_of({}, {"sh", "vm.sh", "{mib}"}));
  EXPECT_TRUE(contains(shell("cd / && " + finding.reproduce).errors, finding.signature));
}

TEST_F(Ceiling, TheToleranceDecidesWhatIsOver) {
  const auto findings_with = [&](const std::string& tolerance) {
    const Words flags{"--from", "16M", "--to", "16M", "--idle", greedy + " 0 0", "--tolerance", tolerance};
    return sweep_of(flags, {greedy, "{bytes}", "24"}).report.findings.size();
  };
  EXPECT_EQ(findings_with("1.3"), 1);
  EXPECT_EQ(findings_with("1.7"), 0);
}

TEST_F(Ceiling, ARunawayIsStoppedEvenBehindAShell) {
  const Verified run = sweep_of_script({"--from", "1M", "--to", "1M"}, greedy + " {bytes} 2048; true");
  EXPECT_EQ(only_finding(run).kind, FindingKind::over_ceiling);
  EXPECT_EQ(run.report.counts.at("runs.stopped"), 1);
}

TEST_F(Ceiling, AHangIsAFindingAndCostsOnlyAFewTimeouts) {
  const Verified run = sweep_of_script({"--timeout", "1s"}, "test {mib} -ge 64 || sleep 100");
  EXPECT_EQ(only_finding(run).signature, "hang:sh");
  EXPECT_EQ(run.report.counts.at("runs.hung"), most_killed_runs);
  EXPECT_TRUE(contains(run.errors, "the rest of the sweep: left out"));
}

TEST_F(Ceiling, ACrashCountsWhenAShellOrASanitizerHidesItsSignal) {
  EXPECT_EQ(only_finding(sweep_of_script({}, careful + " {bytes} 64; exit $?")).signature,
            "crash:sh:SIGSEGV");
  const std::string sanitized = "test {mib} -ge 4 || { echo 'SUMMARY: AddressSanitizer: SEGV' >&2; exit 1; }";
  EXPECT_EQ(only_finding(sweep_of_script({}, sanitized)).kind, FindingKind::crash);
}

TEST_F(Ceiling, ACrashCountsWhenARunnerGivesAnExitCodeOfItsOwn) {
  EXPECT_EQ(only_finding(sweep_of_script({}, careful + " {bytes} 64 || exit 2")).signature,
            "crash:sh:SIGSEGV");
}

TEST_F(Ceiling, ProcessesThatAreTooLargeOnlyTogetherAreReported) {
  const auto with_workers = [&](const std::string& workers) {
    return sweep_of_script({"--from", "32M", "--to", "32M", "--idle-size", "2M"},
                           "for i in " + workers + "; do " + greedy + " {bytes} 30 sleep & done; sleep 2");
  };
  const Verified run = with_workers("1 2 3");
  EXPECT_TRUE(run.report.findings.empty());
  EXPECT_TRUE(contains(run.errors, "only the largest was judged"));
  EXPECT_FALSE(contains(with_workers("1").errors, "only the largest was judged"));
}

TEST_F(Ceiling, AFailureWithMemoryToSpareIsNoRefusal) {
  const Verified run = sweep_of_script({}, "test {mib} -ge 4 && test {mib} -lt 128");
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "its failures are not all refusals"));
}

TEST_F(Ceiling, AnAbortIsACrashUnlessDeclaredARefusal) {
  const std::string script = "test {mib} -ge 4 || kill -ABRT $$";
  EXPECT_EQ(sweep_of_script({}, script).code, 1);
  EXPECT_EQ(sweep_of_script({"--abort-refuses"}, script).code, 0);
}

TEST_F(Ceiling, ASweepWithNoEffectIsVacuous) {
  for (const std::string program : {"true", "false"}) {
    const Verified run = sweep_of({}, {program, "{bytes}"});
    EXPECT_EQ(run.code, 3);
    EXPECT_TRUE(contains(run.errors, "no ceiling had any effect"));
  }
}

TEST_F(Ceiling, AProgramThatNeverCompletesIsVacuousWhateverEffectTheCeilingsHad) {
  const Verified growing = sweep_of({"--from", "64k", "--to", "2800k"}, {careful, "{bytes}", "0"});
  const Verified changing = sweep_of_script(
      {"--abort-refuses"}, "test {mib} -ge 4 || kill -ABRT $$; echo no such script >&2; exit 1");
  for (const Verified& run : {growing, changing}) {
    EXPECT_EQ(run.code, 3);
    EXPECT_TRUE(contains(run.errors, "it completed under no ceiling"));
  }
  EXPECT_TRUE(contains(changing.errors, "its last words: no such script"));
}

TEST_F(Ceiling, ARunThatFailedToStartDoesNotGiveTheIdleSize) {
  const Words flags{"--to", "32M", "--runs", "40"};
  for (const char* work : {"0", "8"}) {
    const Verified run = sweep_of(flags, {costly, "{bytes}", "2", "24", work, "1"});
    EXPECT_EQ(run.code, 3) << run.errors;
    EXPECT_TRUE(contains(run.errors, "the idle size: it lies between"));
  }
  Words told = flags;
  told.insert(told.end(), {"--idle", costly + " {bytes} 2 24 0 1"});
  EXPECT_EQ(sweep_of(told, {costly, "{bytes}", "2", "24", "8", "1"}).code, 0);
}

TEST_F(Ceiling, RunsRefusedAtWorkGiveTheIdleSizeAndSoShowAnExcess) {
  const Words flags{"--to", "32M", "--runs", "40"};
  EXPECT_EQ(sweep_of(flags, {costly, "{bytes}", "0", "16", "16", "1"}).code, 0);
  for (const char* least : {"0", "2"}) {
    EXPECT_EQ(only_finding(sweep_of(flags, {costly, "{bytes}", least, "16", "16", "2"})).kind,
              FindingKind::over_ceiling);
  }
}

// Each run is its ceiling, its peak and its code, in MiB. Only the last completes.
IdleEstimate estimate_from(const std::vector<std::array<std::uint64_t, 3>>& sizes) {
  CeilingRuns runs;
  for (const auto& [ceiling, peak, code] : sizes) {
    runs[ceiling << 20] = {
        .outcome = CeilingOutcome::refused, .peak_resident = peak << 20, .code = code << 20};
  }
  runs.rbegin()->second.outcome = CeilingOutcome::completed;
  const IdleEstimate estimate = estimate_idle(runs, 1 << 20, nullptr);
  return {estimate.most >> 20, estimate.least >> 20};
}

TEST(IdleSize, SteadyGrowthIsStillStartUpIfItIsShortOrCodeIsLoading) {
  EXPECT_EQ(estimate_from({{1, 28, 20}, {2, 31, 22}, {3, 34, 26}, {4, 37, 30}, {5, 40, 33}}).most, 40U);
  EXPECT_EQ(estimate_from({{1, 28, 20}, {2, 31, 20}, {3, 34, 20}, {4, 37, 20}, {5, 40, 20}}).most, 28U);
  EXPECT_EQ(estimate_from({{1, 28, 20}, {2, 34, 20}, {3, 40, 20}}).most, 40U);
}

TEST(IdleSize, AJumpIsInDoubtUnlessTheProgramsCodeExplainsIt) {
  EXPECT_EQ(estimate_from({{1, 14, 12}, {2, 35, 20}}).least, 35U);
  EXPECT_EQ(estimate_from({{1, 14, 1}, {2, 35, 1}}).least, 14U);
}

TEST_F(Ceiling, EachPlaceholderNamesTheSameCeiling) {
  sweep_of_script({"--from", "1.5M", "--to", "3.5M"}, "echo {bytes} {kib} x={mib}m {other} >> seen");
  EXPECT_EQ(read("seen"), "3145728 3072 x=3m {other}\n2097152 2048 x=2m {other}\n");
}

TEST_F(Ceiling, BadUsageExitsTwoAndSaysWhy) {
  for (const auto& [line, cause] : std::map<std::string, std::string>{
           {"-- true", "no {bytes}"},
           {"-- no-such-program {bytes}", "cannot run no-such-program"},
           {"--from 0 -- true {bytes}", "--from must be more than 0"},
           {"--from 2M --to 1M -- true {bytes}", "from --from 2 MiB up to --to 1 MiB"},
           {"--tolerance 0.5 -- true {bytes}", "--tolerance"},
           {"--idle false -- true {bytes}", "--idle command did not complete (exit 1)"},
           {"--idle true --idle-size 1M -- true {bytes}", "not both"}}) {
    const Exit exit = shell("coalmine ceiling " + line);
    EXPECT_EQ(exit.code, 2) << line;
    EXPECT_TRUE(contains(exit.errors, cause));
  }
}

TEST(CeilingSearch, AnOutcomeThatVariesByChanceStopsAtTheMostRuns) {
  unsigned runs = 0;
  sweep({.from = 1 << 20, .to = 1 << 30, .runs = 120}, [&](std::uint64_t) {
    return CeilingRun{++runs % 3 == 0 ? CeilingOutcome::refused : CeilingOutcome::completed};
  });
  EXPECT_EQ(runs, 120);
}

}  // namespace
}  // namespace coalmine
