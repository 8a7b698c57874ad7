#include "properties/stress/lua.h"
#include "stress/driver/reproduction.h"

namespace coalmine {
namespace {

class LuaMistake : public LuaCase {};
class LuaMalloc : public LuaCase {};
class LuaWorkload : public LuaCase {};

TEST_P(LuaMistake, IsFoundByDefaultAndAlwaysReproduces) {
  const Verified run = stress({"--keep-going"}, calling("mistaken", {GetParam()}));
  ASSERT_EQ(signatures(run), Words{signature_of(GetParam())}) << run.errors;
  EXPECT_EQ(run.code, 1);
  expect_reproduces(run.report.findings[0], 2);
}

TEST_P(LuaMistake, GoesByTheScriptsNameInAStrippedModule) {
  ASSERT_EQ(shell(shell_command({"strip", "-o", "bare.so", built("tests/mistaken.so")})).code, 0);
  const Verified run = stress({}, calling("./bare.so", {GetParam()}));
  ASSERT_EQ(run.report.findings.size(), 1U) << run.errors;
  // A global has no name there.
  const std::string name = GetParam() == "kept_pointer" ? "bare.so+0x" : "mistakes." + GetParam() + '\n';
  EXPECT_TRUE(contains(run.errors, "signature: swept-in-flight:" + name));
}

TEST_P(LuaMistake, IsFoundWhereMadviseAndPrctlDoNothing) {
  Words command = calling("mistaken", {GetParam()});
  command.insert(command.begin(), {built("tests/denying"), "madvise=0", "prctl=0", "--"});
  EXPECT_EQ(signatures(stress({}, command)), Words{signature_of(GetParam())});
}
INSTANTIATE_TEST_SUITE_P(, LuaMistake, testing::ValuesIn(lua_mistakes), by_name);

TEST_F(Lua, OneCommandFindsManyMistakes) {
  const Words some{"kept_pointer", "large_block", "old_value", "read_inline", "table_growth"};
  const Verified run = stress({"--keep-going"}, calling("mistaken", some));
  Words expected;
  for (const std::string& mistake : some) expected.push_back(signature_of(mistake));
  std::ranges::sort(expected);
  EXPECT_EQ(signatures(run), expected);
  EXPECT_EQ(run.output, shell(shell_command(calling("corrected", some))).output);
}

TEST_F(Lua, GettingPastOneMistakeDoesNotHideTheNext) {
  for (const std::string first : {"across_callback", "lost_coroutine"}) {
    EXPECT_EQ(signatures(stress({"--keep-going"}, calling("mistaken", {first, "write_after_sweep"}))),
              (Words{"swept-in-flight:" + first, "swept-in-flight:write_after_sweep"}));
  }
}

TEST_F(Lua, AValueFromAWornBirthplaceIsCaughtThroughTheFrameThatHoldsIt) {
  write("worn.lua",
        "local m = package.loadlib(..., 'luaopen_mistakes')()\n"
        "local record = {} for i = 1, arg[2] do record.name = ('x'):rep(60) end\n"
        "m.old_value(record)");
  // Each length gives the value other neighbours on its page.
  for (const char* length : {"50001", "50002", "50005", "50006"}) {
    EXPECT_EQ(signatures(stress({}, {"lua5.4", "worn.lua", built("tests/mistaken.so"), length})),
              Words{"swept-in-flight:old_value"});
  }
}

TEST_F(Lua, APointerKeptByACallThatAllocatesNothingIsCaughtLateInALongScript) {
  write("late.lua",
        "local m = package.loadlib(..., 'luaopen_mistakes')()\n"
        "local function name() return ('x'):rep(60) end\n"
        "for i = 1, 50001 do name() end\n"
        "m.remember(name())\n"
        "for i = 1, 10 do name() end\n"
        "m.kept_pointer()");
  const Verified run = stress({}, {"lua5.4", "late.lua", built("tests/mistaken.so")});
  ASSERT_EQ(signatures(run), Words{"swept-in-flight:remembered"}) << run.errors;
  expect_reproduces(run.report.findings[0]);
  expect_undisturbed({"lua5.4", "late.lua", built("tests/corrected.so")});
}

TEST_F(Lua, TryingAReplayThatNeedsTheWholeScheduleStartsNoFurtherRehearsal) {
  const Verified run = stress({"--keep-going"}, with_module("mistaken", "m.finalized_value()"));
  const Exit rehearsal = shell("export " + std::string(stress::rehearsal_variable) + "=0; " +
                               run.report.findings.at(0).reproduce);
  EXPECT_TRUE(contains(rehearsal.errors, "signature: swept-in-flight:finalized_value"));
  EXPECT_FALSE(contains(rehearsal.errors, "--replay"));
}

TEST_F(Lua, AReplayGetsPastABugThatNeedsNoInjectionWithoutTheWholeSchedule) {
  const Verified run = stress(
      {"--keep-going"},
      with_module("mistaken", "m.remember(('x'):rep(60)) collectgarbage() m.kept_pointer() m.read_inline()"));
  ASSERT_EQ(signatures(run), (Words{"swept-in-flight:read_inline", "swept-in-flight:remembered"}));
  const Exit replay = shell(run.report.findings.at(1).reproduce);
  EXPECT_TRUE(contains(replay.errors, "signature: swept-in-flight:read_inline"));
  EXPECT_TRUE(contains(replay.errors, " 1 injected collections"));
}

TEST_F(Lua, TheCorrectedModuleIsClean) { expect_undisturbed(calling("corrected", lua_mistakes)); }

TEST_P(LuaMalloc, KeepsItsRule) {
  write("rule.lua", "assert(package.loadlib(...)())");
  expect_undisturbed({"lua5.4", "rule.lua", built("tests/mallocs.so"), GetParam()});
}
INSTANTIATE_TEST_SUITE_P(, LuaMalloc,
                         testing::Values("libc_takes_its_blocks_back", "a_locked_block_may_be_freed",
                                         "unused_pages_stay_untouched"),
                         by_name);

TEST_F(Lua, AnotherAllocatorMayStandInFront) {
  write("front.sh", "LD_PRELOAD=./wrapper.so:$LD_PRELOAD exec \"$@\"");
  shell(shell_command({"cp", built("tests/wrapper.so"), "."}));
  const auto behind_it = [](const std::string& name) {
    Words command = calling("corrected", {name});
    command.insert(command.begin(), {"sh", "front.sh"});
    return command;
  };
  expect_undisturbed(behind_it("read_inline"));
  // It has no posix_memalign, so a module's own buffers go unguarded.
  const Verified run = stress({}, behind_it("owned_buffer"));
  EXPECT_EQ(run.output, "owned_buffer\n");
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "the malloc hook"));
}

TEST_F(Lua, AFindingTellsOfBirthCollectionAndUse) {
  const Verified run = stress({}, calling("mistaken", {"across_callback"}));
  const Finding& finding = run.report.findings.at(0);
  Words roles;
  for (const Moment& moment : finding.moments) {
    roles.push_back(moment.role);
    EXPECT_TRUE(moment.script.ends_with("mistakes.lua") && moment.line > 0) << run.errors;
    EXPECT_TRUE(std::ranges::any_of(moment.stack, [](const StackFrame& frame) {
      return frame.function == "across_callback" && frame.file.ends_with("mistakes.c") && frame.line > 0;
    })) << run.errors;
  }
  EXPECT_EQ(roles, (Words{"born", "collected", "used"}));
  EXPECT_TRUE(contains(run.errors, "held by a local of across_callback"));
}

TEST_F(Lua, ALineInACoroutineIsNamed) {
  const std::string script = write("co.lua",
                                   "local m = package.loadlib(..., 'luaopen_mistakes')()\n"
                                   "local f = coroutine.wrap(function()\n  m.read_inline()\nend)\nf()\n");
  const Verified run = stress({}, {"lua5.4", script, built("tests/mistaken.so")});
  EXPECT_EQ(run.report.findings.at(0).moments.at(2).line, 3);
}

TEST_F(Lua, RefusalFindsALeakedBuffer) {
  const Verified run = stress({"--refuse", "--only", "mistaken"}, calling("mistaken", {"scratch_buffer"}));
  ASSERT_EQ(signatures(run), Words{"leak:scratch_buffer"}) << run.errors;
  expect_reproduces(run.report.findings[0]);
}

TEST_F(Lua, RefusalsAnywhereLeaveTheCorrectedModuleClean) {
  const Verified run = stress({"--refuse"}, calling("corrected", {"scratch_buffer"}));
  EXPECT_EQ(run.code, 0) << run.errors;
  EXPECT_GT(run.report.counts.at("refusals"), 15U);
}

TEST_F(Lua, RefusingInAModuleThatNeverRunsIsVacuous) {
  EXPECT_EQ(stress({"--refuse", "--only", "absent"}, calling("corrected", {"scratch_buffer"})).code, 3);
}

TEST_F(Lua, NoCornerOfTheLanguageRaisesAnAlarm) {
  for (const char* mode : {"generational", "incremental"}) {
    expect_undisturbed({"lua5.4", in_checkout("properties/stress/scripts/language.lua"), mode});
  }
}

TEST_P(LuaWorkload, IsUndisturbed) {
  expect_undisturbed({"lua5.4", in_checkout("bench/stress/workloads/" + GetParam() + ".lua"), "2"});
}
INSTANTIATE_TEST_SUITE_P(, LuaWorkload,
                         testing::Values("cjson", "dkjson", "expat", "lpeg", "penlight", "old_table"),
                         by_name);

TEST_F(Lua, BustedIsUndisturbed) {
  expect_undisturbed(
      {"lua5.4", "/usr/bin/busted", "--output=TAP", in_checkout("bench/stress/workloads/busted_spec.lua")});
}

TEST_F(Lua, TheUsersOwnInitStillRuns) {
  write("init.lua", "greeting = 'from a file'");
  EXPECT_EQ(shell("LUA_INIT=@init.lua coalmine stress -- lua5.4 -e 'print(greeting)'").output,
            "from a file\n");
  EXPECT_EQ(shell("LUA_INIT=x=1 LUA_INIT_5_4=x=2 coalmine stress -- lua5.4 -e 'print(x)'").output, "2\n");
}

TEST_F(Lua, IgnoringTheEnvironmentIsVacuous) {
  const Verified run = stress({}, {"lua5.4", "-E", "-e", "print(1)"});
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "-E"));
}

TEST_F(Lua, PipedInputReachesEveryRunAndTheReplay) {
  write("named.lua", "package.loadlib(..., 'luaopen_mistakes')()[io.read()]() print'end'");
  const Exit run = shell("echo read_inline | coalmine stress --keep-going -- lua5.4 named.lua " +
                         shell_command({built("tests/mistaken.so")}));
  EXPECT_EQ(run.output, "end\n");
  const std::size_t start = run.errors.find("reproduce: ") + 11;
  expect_reproduces({.signature = "swept-in-flight:read_inline",
                     .reproduce = run.errors.substr(start, run.errors.find('\n', start) - start)});
}

TEST_F(Lua, AnEmbedderMakesOneCall) {
  EXPECT_EQ(signatures(stress({}, {built("tests/embedder"), "first_byte({})"})),
            Words{"swept-in-flight:first_byte"});
}

TEST_F(Lua, AnEmbeddersAllocatorStillCountsAndCaps) {
  expect_undisturbed({built("tests/embedder"), "local t = {} for i = 1, 1e9 do t[i] = {i} end"});
}

}  // namespace
}  // namespace coalmine
