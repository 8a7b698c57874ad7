#include "properties/foreign/runtimes.h"
#include "system/text.h"

namespace coalmine {
namespace {

class RuntimeCampaign : public OnRuntimes {
 protected:
  // Its one finding, which has to replay with the printed command.
  Finding first_finding(const Words& runtime, Words arguments) {
    arguments.insert(arguments.end(), {"--first", "--time", "2m"});
    const Verified run = fuzz(runtime, arguments);
    EXPECT_EQ(run.code, 1) << run.output << run.errors;
    const Finding& finding = run.report.findings.at(0);
    const Exit again = shell(finding.reproduce);
    EXPECT_EQ(again.code, 1) << again.output << again.errors;
    EXPECT_TRUE(contains(again.output, "signature: " + finding.signature + '\n'));
    return finding;
  }

  static Words pebble(const std::string& store, Words bugs = {}) {
    bugs.insert(bugs.begin(), built("examples/pebble-" + store));
    bugs.emplace_back("--script");
    return bugs;
  }

  static std::uint64_t count(const Verified& run, const std::string& name) {
    return run.report.counts.contains(name) ? run.report.counts.at(name) : 0;
  }

  const std::string pebble_test = "one two concat print\nnil a cons b cons reverse print\n";
};

TEST_F(RuntimeCampaign, AModulesBugBecomesAShortScriptThatIsKeptUntilItIsKnown) {
  const Finding finding = first_finding(lua(), {"--module", "flaws.one"});
  EXPECT_EQ(finding.signature, "swept-in-flight:stale");
  EXPECT_EQ(read(finding.file), finding.scenario);
  EXPECT_LE(lines_of(finding.scenario).size(), 4) << finding.scenario;
  EXPECT_TRUE(contains(finding.scenario, "-- coalmine: collect=every"));

  write("known", "swept-in-flight:stale\n");
  const Verified resumed = fuzz(lua(), {"--module", "flaws.one", "--time", "1", "--known", "known"});
  ASSERT_FALSE(resumed.report.findings.empty());
  const auto same = std::ranges::find(resumed.report.findings, finding.file, &Finding::file);
  ASSERT_NE(same, resumed.report.findings.end());
  EXPECT_TRUE(same->known);
  EXPECT_EQ(read(finding.file), finding.scenario);
}

TEST_F(RuntimeCampaign, ASoundModuleIsCleanAndTheReportSaysWhatWasCalled) {
  const Verified run = fuzz(lua(), {"--module", "sound", "--time", "4", "--shard", "2/2"});
  EXPECT_EQ(run.code, 0) << run.output;
  EXPECT_EQ(listed(run, "Functions that returned under injection"), Words{"sound.twice"});
  EXPECT_EQ(listed(run, "Functions that never did"), Words{"sound.never"});
  EXPECT_GT(count(run, "programs.with_edges"), 0);
  EXPECT_GT(count(run, "programs.reached_ceiling"), 0);
  EXPECT_FALSE(std::filesystem::is_empty(folder / "coalmine-out/shard-2/corpus/lua5.4-sound"));
}

TEST_F(RuntimeCampaign, OneThatNeverReachesTheModuleVerifiesNothing) {
  const Verified run = fuzz(lua(), {"--module", "flaws.shut", "--time", "2"});
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.output, "programs.reached_module"));
}

TEST_F(RuntimeCampaign, OneThatNeverHasAValueInFlightVerifiesNothing) {
  const Verified run = fuzz({"lua5.4", "-E"}, {"--language", "lua", "--time", "2"});
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "never consults"));
  EXPECT_TRUE(contains(run.output, "programs.in_flight"));
}

TEST_F(RuntimeCampaign, ARuntimeThatIsNotWiredInIsFuzzedThroughItsOwnCeiling) {
  const Finding finding = first_finding(capped_lua("fragile"), {"--language", "lua"});
  EXPECT_EQ(finding.signature, "crash:capped_lua:SIGABRT");
  EXPECT_TRUE(contains(finding.scenario, "bytes="));
}

TEST_F(RuntimeCampaign, ACeilingThatNeverRefusesVerifiesNothing) {
  const Verified run = fuzz({"env", "UNREAD={bytes}", "lua5.4", "-E"}, {"--language", "lua", "--time", "2"});
  EXPECT_EQ(run.code, 3) << run.output;
  EXPECT_TRUE(contains(run.output, "programs.reached_ceiling"));
}

TEST_F(RuntimeCampaign, TheUsersTestsFindABugInAnyLanguage) {
  write("tests/one.pebble", pebble_test);
  for (const std::string store : {"malloc", "paged"}) {
    const Finding finding =
        first_finding(pebble(store, {"--bug", "concat"}), {"--corpus", "tests", "--out", store});
    EXPECT_EQ(finding.kind, FindingKind::swept_in_flight) << store;
    EXPECT_LT(finding.scenario.size(), 20) << finding.scenario;
  }
}

TEST_F(RuntimeCampaign, AnErrorExitIsNoFindingAndAWrapperMayStartTheRuntime) {
  write("tests/one.pebble", pebble_test);
  const Words wrapped{"sh", "-c", R"("$0" --script "$1"; exit)", built("examples/pebble-malloc")};
  const Verified run = fuzz(wrapped, {"--corpus", "tests", "--time", "3"});
  EXPECT_EQ(run.code, 0) << run.output;
  EXPECT_GT(count(run, "refusals"), 0);
}

TEST_F(RuntimeCampaign, ACorpusIsRefusedUnlessOneOfItsTestsPasses) {
  write("tests/a.lua", "local absent = require 'absent'\ntostring {}\n");
  write("tests/b.lua", "This is no program.\n");
  const Exit refused = coalmine({"fuzz", "--corpus", "tests", "--time", "2", "--", "lua5.4"});
  EXPECT_EQ(refused.code, 2);
  EXPECT_TRUE(contains(refused.errors, "tests/a.lua: "));
  EXPECT_TRUE(contains(refused.errors, "module 'absent' not found"));

  write("tests/c.lua", "local list = {{}, {}}\nlist[3] = {}\n");
  EXPECT_EQ(fuzz(lua(), {"--corpus", "tests", "--time", "2"}).code, 0);
}

TEST_F(RuntimeCampaign, ALongTestIsFuzzedToo) {
  write("tests/long.lua", "require('flaws').stale() -- " + std::string(100'000, '.') + '\n');
  EXPECT_EQ(first_finding(lua(), {"--corpus", "tests"}).signature, "swept-in-flight:stale");
}

TEST_F(RuntimeCampaign, SlowTestsGetMoreTimeAndOneThatCannotBeUsedIsNamed) {
  write("tests/slow.lua", "local start = os.clock() repeat until os.clock() > start + 0.3\n");
  write("tests/wide.lua", std::string("\xff\xfex\0", 4));
  const Verified run = fuzz(lua(), {"--corpus", "tests", "--time", "1"});
  EXPECT_TRUE(contains(run.errors, "the tests are slow, so each program may take 1."));
  EXPECT_TRUE(contains(run.errors, "tests/wide.lua: the file is UTF-16"));
}

TEST_F(RuntimeCampaign, ASanitizersReportIsAFinding) {
  write("tests/one.words", "one two\nthree four\n");
  const Finding finding = first_finding({built("tests/overflows")}, {"--corpus", "tests"});
  EXPECT_EQ(finding.signature, "crash:store_words");
  EXPECT_TRUE(contains(finding.message, "heap-buffer-overflow"));
}

TEST_F(RuntimeCampaign, BadUsageIsRefused) {
  const std::pair<Words, std::string> mistakes[] = {
      {{"fuzz", "--", "lua5.4"}, "give --module, --language or --corpus"},
      {{"fuzz", "--module", "cjson"}, "--module needs a runtime's command"},
      {{"fuzz", "--module", "absent", "--", "lua5.4"}, "absent"},
      {{"fuzz", "--language", "lua", "--", "./absent"}, "cannot run ./absent"},
      {{"fuzz", "--language", "lua", "--", "false"}, "cannot run a program with no statements"},
      {{"fuzz", "--corpus", "absent", "--", "lua5.4"}, "there is no corpus 'absent'"},
      {{"fuzz", "--language", "lua", "--fault", "x", "--", "lua5.4"}, "--fault is for Coalmine's own engine"},
      {{"repro", "a.scenario", "--no-sandbox"}, "--no-sandbox needs a runtime's command"}};
  for (const auto& [arguments, message] : mistakes) {
    const Exit run = coalmine(arguments);
    EXPECT_EQ(run.code, 2) << message;
    EXPECT_TRUE(contains(run.errors, message));
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "coalmine-out"));
}

}  // namespace
}  // namespace coalmine
