#include "fuzz/foreign/trial_oracles.h"
#include "properties/foreign/runtimes.h"
#include "system/text.h"

namespace coalmine {
namespace {

class ScriptReplay : public OnRuntimes {
 protected:
  Verified replay(const std::string& settings, const std::string& statements, const Words& runtime = lua()) {
    const std::string set_up = runtime == lua() ? "local flaws = require 'flaws'\n" : "";
    write("script.lua", set_up + "-- coalmine: " + settings + '\n' + statements + '\n');
    return on(runtime, {"repro", "script.lua", "--timeout", "0.5"});
  }
};

std::string with_refusal_caught(const std::string& call) {
  return "if not pcall(" + call + ") then print '@@ refused' end";
}

TEST_F(ScriptReplay, AStaleReadIsFoundOnlyUnderInjection) {
  const Verified run = replay("collect=every", "flaws.stale()");
  ASSERT_EQ(signatures(run), Words{"swept-in-flight:stale"});
  EXPECT_EQ(run.report.findings[0].moments.back().script, "script.lua");
  EXPECT_EQ(run.report.findings[0].moments.back().line, 3);
  EXPECT_EQ(replay("collect=none", "flaws.stale()").code, 0);
}

TEST_F(ScriptReplay, ABugThatEarlierCollectionsHideIsFoundByOneCollectionAtATime) {
  const std::string statements =
      "local weak = setmetatable({{}}, {__mode = 'v'}) tostring {} if weak[1] then flaws.stale() end";
  EXPECT_EQ(replay("collect=every", statements).code, 0);
  EXPECT_EQ(signatures(replay("collect=each", statements)), Words{"swept-in-flight:stale"});
}

TEST_F(ScriptReplay, NothingIsInjectedAboveTheSettings) {
  write("script.lua", "require('flaws').stale()\n-- coalmine: collect=every\ntostring {}\n");
  EXPECT_EQ(on(lua(), {"repro", "script.lua"}).code, 0);
}

TEST_F(ScriptReplay, ACrashAfterARefusalIsFound) {
  for (const char* settings : {"refuse=each", "ceiling=+10"}) {
    const Verified run = replay(settings, "tostring {} flaws.unchecked()");
    ASSERT_EQ(signatures(run), Words{"crash:unchecked"}) << settings;
    EXPECT_EQ(run.report.findings[0].moments.front().role, "refused");
  }
  EXPECT_EQ(replay("ceiling=+100000", "tostring {} flaws.unchecked()").code, 0);
}

TEST_F(ScriptReplay, RandomRefusalsFallOnlyOnAModulesRequests) {
  EXPECT_EQ(signatures(replay("refuse=1/1", "tostring {} flaws.unchecked()")), Words{"crash:unchecked"});
  EXPECT_EQ(replay("refuse=1/1", "tostring {}").report.counts.at("refusals"), 0);
}

TEST_F(ScriptReplay, AWildJumpIsPlacedInTheCallerOfTheFunctionThatMadeIt) {
  EXPECT_EQ(signatures(replay("collect=none", "flaws.stray()")), Words{"crash:stray"});
}

TEST_F(ScriptReplay, WithNoAgentACrashIsStillToldFromAStackOverflow) {
  const std::string set_up = "package.cpath = '" + built("tests") + "/?.so' require('flaws')";
  const Words unwired{"lua5.4", "-E"};
  EXPECT_EQ(signatures(replay("collect=none", set_up + ".stray()", unwired)), Words{"crash:lua5.4:SIGSEGV"});
  EXPECT_EQ(signatures(replay("collect=none", set_up + ".recurse(1 << 40)", unwired)), Words{});
}

TEST_F(ScriptReplay, ARefusalIsUnjustifiedOnlyIfGarbageCouldHaveMadeRoom) {
  const std::string call = with_refusal_caught("flaws.hasty");
  const std::string litter = "for i = 1, 40 do held = {held} end ";
  EXPECT_EQ(signatures(replay("ceiling=+4000", litter + "held = nil local _ = {} " + call)),
            Words{"unjustified-refusal:take"});
  const Verified full = replay("ceiling=+4000", litter + call);
  EXPECT_EQ(full.code, 0);
  EXPECT_EQ(full.report.counts.at("refusals"), 1);
}

TEST_F(ScriptReplay, SoIsOneUnderTheRuntimesOwnCeiling) {
  // Lua's string buffer does not collect before it gives up.
  const std::string hold = "collectgarbage('setpause', 1000) held = {} for i = 1, 9000 do held = {held} end ";
  const std::string call = with_refusal_caught("string.rep, 'x', 400000");
  EXPECT_EQ(
      signatures(replay("bytes=1000000", hold + "held = nil local _ = {} " + call, capped_lua("wired"))),
      Words{"unjustified-refusal:capped_lua"});
}

TEST_F(ScriptReplay, OutputMustMatchARunWithNothingInjected) {
  const Verified run = replay("collect=every", "print(flaws.forgetful())");
  ASSERT_EQ(signatures(run), Words{"diverged:lua5.4"});
  EXPECT_TRUE(contains(run.report.findings[0].message, "'forgotten'"));
}

TEST_F(ScriptReplay, OutputIsComparedOnlyUpToTheFirstRefusal) {
  const Verified run =
      replay("collect=every ceiling=+500", "print 'before' print((pcall(string.rep, 'x', 9000)))");
  EXPECT_EQ(run.code, 0);
  EXPECT_EQ(run.report.counts.at("refusals"), 1);
}

TEST_F(ScriptReplay, OutputThatDiffersByItselfIsNoFinding) {
  EXPECT_EQ(replay("collect=every", "print(io.open('/dev/urandom'):read(8):byte(1, 8))").code, 0);
}

TEST_F(ScriptReplay, NorIsOutputThatShowsWhenTheCollectorRan) {
  for (const char* test : {"local held = setmetatable({{}}, {__mode = 'v'}) tostring {} print(#held)",
                           "setmetatable({}, {__gc = function() print 'gone' end}) tostring {} print 'end'",
                           "local _ = {{}, {}} _ = nil tostring {} print(collectgarbage 'count')"})
    EXPECT_EQ(replay("collect=every", test).code, 0) << test;
}

TEST_F(ScriptReplay, AHangThatNeedsACollectionIsFound) {
  EXPECT_EQ(signatures(replay("collect=every", "flaws.stubborn()")), Words{"hang:lua5.4"});
}

TEST_F(ScriptReplay, AProgramsOwnLoopRecursionOrErrorIsNoFinding) {
  EXPECT_EQ(replay("collect=every", "tostring {} while true do end").code, 3);
  EXPECT_EQ(replay("collect=every", "tostring {} flaws.recurse(1 << 40)").code, 0);
  EXPECT_EQ(replay("collect=every", "error {}").code, 0);
  EXPECT_EQ(replay("collect=every", "tostring {} os.exit(139)").code, 0);
}

TEST_F(ScriptReplay, AScriptsOwnOracleMakesAFinding) {
  EXPECT_EQ(signatures(replay("collect=none", "print '@@ fail torn-state table it differs'")),
            Words{"torn-state:table"});
  EXPECT_EQ(replay("collect=none", "print('@@ fail ' .. 'nonsense here')").code, 0);
}

TEST_F(ScriptReplay, OneThatNeverReachesItsStatementsVerifiesNothing) {
  write("script.lua", "require 'absent'\n-- coalmine: collect=every\ntostring {}\n");
  const Verified run = on(lua(), {"repro", "script.lua"});
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.output, "module 'absent' not found"));
}

TEST_F(ScriptReplay, OneWithNoSettingsThatFailsByItselfVerifiesNothingUnlessItHasAFinding) {
  write("test.lua", "require('absent').stale()\n");
  const Verified run = on(lua(), {"repro", "test.lua"});
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.output, "module 'absent' not found"));

  write("test.lua", "tostring {} pcall(require('flaws').unchecked) error 'at the end'\n");
  EXPECT_EQ(signatures(on(lua(), {"repro", "test.lua"})), Words{"crash:unchecked"});
  write("test.lua", "tostring {}\n");
  EXPECT_EQ(on(lua(), {"repro", "test.lua"}).code, 0);
}

TEST_F(ScriptReplay, BadSettingsAreRefusedWithTheirLine) {
  const Verified run = replay("collect=often", "");
  EXPECT_EQ(run.code, 2);
  EXPECT_TRUE(contains(run.output, "script.lua:2: 'collect=often' is not a setting"));
  EXPECT_EQ(on(lua(), {"repro", "script.lua", "--settings", "collect=1/0"}).code, 2);
  EXPECT_EQ(on(lua(), {"repro", "absent.lua"}).code, 2);
}

TEST_F(ScriptReplay, AScriptAsAnEditorSavesItGivesTheSameFinding) {
  write("my script.lua",
        "\xef\xbb\xbf-- A report\r\n\r\nlocal flaws = require 'flaws'\r\n\t--\tcoalmine:\tcollect=every "
        "\r\nflaws.stale()\r\n");
  const Verified run = on(lua(), {"repro", "my script.lua"});
  ASSERT_EQ(signatures(run), Words{"swept-in-flight:stale"});
  EXPECT_EQ(shell(run.report.findings[0].reproduce).code, 1);
}

TEST_F(ScriptReplay, AFolderStandsForTheScriptsUnderIt) {
  write("bugs/.hidden", "-- coalmine: nonsense=1\n");
  EXPECT_EQ(on(lua(), {"repro", "bugs"}).code, 2);
  write("bugs/fixed.lua", "-- coalmine: collect=every\ntostring {}\n");
  write("bugs/README.md", "These are our bugs.\n");
  write("bugs/new/open.lua", "-- coalmine: collect=every\nrequire('flaws').stale()\n");
  const Verified run = on(lua(), {"repro", "bugs"});
  EXPECT_EQ(run.report.checks.size(), 2);
  EXPECT_EQ(run.report.findings.at(0).file, "bugs/new/open.lua");
}

TEST_F(ScriptReplay, MinimizeReducesAUsersTestToWhatItsFindingNeeds) {
  write("test.lua",
        "local flaws = require 'flaws'\nlocal sum = 0\nfor i = 1, 10 do\n  sum = sum + i\nend\n"
        "assert(sum == 55)\nlocal length = flaws.stale()\nprint(length, sum)\n");
  const Verified run = on(lua(), {"minimize", "test.lua"});
  ASSERT_EQ(signatures(run), Words{"swept-in-flight:stale"});
  EXPECT_LE(lines_of(read("test.min.lua")).size(), 2);
  EXPECT_EQ(shell(run.report.findings[0].reproduce).code, 1);

  write("clean.lua", "local _ = {}\n");
  EXPECT_EQ(on(lua(), {"minimize", "clean.lua"}).code, 2);
}

TEST_F(ScriptReplay, AUsersTestThatFailsOnlyUnderInjectionHasDiverged) {
  write("test.lua", "assert(require('flaws').forgetful() == 'kept')\n");
  EXPECT_EQ(signatures(on(lua(), {"repro", "test.lua"})), Words{"diverged:lua5.4"});
}

TEST_F(ScriptReplay, ASearchIsChargedForWorkAndNotForWaiting) {
  TrialRunner runner(learn_command({"sh"}, true, ".sh"));
  const TrialResult waiting = runner.run({"exec sleep 1\n"}, {.seconds = 60});
  EXPECT_LT(waiting.seconds, waiting.exit.seconds - 0.9);

  TrialRunner forking(learn_command(lua(), true, ".lua"));
  const ForeignScript busy{"local start = os.clock() repeat until os.clock() > start + 0.1 print 'done'\n"};
  for (const Start start : {Start::afresh, Start::forked, Start::reused}) {
    const double before = forking.seconds_used();
    EXPECT_GE(forking.run(busy, {.start = start, .seconds = 60}).seconds, 0.099);
    EXPECT_GE(forking.seconds_used() - before, 0.099);
  }
}

TEST_F(ScriptReplay, ASearchOfEachConsultSaysIfItWasCutShort) {
  TrialRunner runner(learn_command(lua(), true, ".lua"));
  const auto untried_from = [&](const std::string& tables, double patience) {
    const TrialOrder order{TrialSettings::parse("collect=each"), Start::forked, 60};
    return examine_script(runner, {"for _ = 1, " + tables + " do tostring {} end\n"}, order, patience)
        .untried_from;
  };
  EXPECT_EQ(untried_from("3", 60), 0);
  EXPECT_GT(untried_from("100000", 0.1), 0);
}

TEST_F(ScriptReplay, ThePrintedCommandKeepsALongerTimeout) {
  write("script.lua", "require('flaws').stale()\n");
  const Verified run = on(lua(), {"repro", "script.lua", "--timeout", "30"});
  EXPECT_TRUE(contains(run.report.findings.at(0).reproduce, " --timeout 30s "));
}

TEST(TrialSettings, ReadBackAsTheyWereWritten) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    const std::string text = random_settings(seed, seed % 2 * 4096, static_cast<Pressure>(seed % 3)).text();
    EXPECT_EQ(TrialSettings::parse(text).text(), text);
  }
  EXPECT_EQ(TrialSettings::parse(" collect=young */").text(), "collect=young");
}

TEST(TrialSettings, AreStatedOnlyByAComment) {
  EXPECT_FALSE(settings_line_in("print 'coalmine: collect=every'\n-- coalmine: found this\n"));
  EXPECT_EQ(settings_line_in("a\r\nb\n/* coalmine: collect=every */").value().number, 3);
}

}  // namespace
}  // namespace coalmine
