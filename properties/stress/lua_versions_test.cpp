// The other tests of Lua run 5.4. These hold for each of the other versions.
#include "properties/stress/lua.h"

namespace coalmine {
namespace {

class LuaVersion : public LuaCase {
 protected:
  void SetUp() override {
    LuaCase::SetUp();
    if (!std::filesystem::exists(embedder())) GTEST_SKIP() << GetParam() << "'s headers are missing";
    if (shell("command -v " + GetParam()).code != 0) GTEST_SKIP() << GetParam() << " is missing";
  }

  static std::string embedder() { return built("tests/embedder") + '-' + GetParam(); }

  static Words on_this_version(Words command) {
    command.front() = GetParam();
    command[2].insert(command[2].size() - 3, '-' + GetParam());
    return command;
  }
};

TEST_P(LuaVersion, EachMistakeIsFoundByDefault) {
  for (const std::string& mistake : lua_mistakes) {
    const Verified run = stress({}, on_this_version(calling("mistaken", {mistake})));
    ASSERT_EQ(signatures(run), Words{signature_of(mistake)}) << run.errors;
    EXPECT_TRUE(run.report.findings[0].moments.back().script.ends_with("mistakes.lua")) << run.errors;
  }
}

TEST_P(LuaVersion, TheCorrectedModuleIsClean) {
  expect_undisturbed(on_this_version(calling("corrected", lua_mistakes)));
}

TEST_P(LuaVersion, AFindingInACoroutineHasTheScriptsLineAndNameAndReproduces) {
  const std::string script = "package.loaded.m = m coroutine.wrap(function()\n  m.read_inline()\nend)()";
  Words command = on_this_version(with_module("mistaken", script));
  ASSERT_EQ(shell(shell_command({"strip", "-o", "bare.so", command[2]})).code, 0);
  command[2] = "./bare.so";
  const Verified run = stress({}, command);
  ASSERT_EQ(signatures(run), Words{"swept-in-flight:m.read_inline"}) << run.errors;
  for (const Moment& moment : run.report.findings[0].moments) EXPECT_EQ(moment.line, 3) << run.errors;
  expect_reproduces(run.report.findings[0]);
}

TEST_P(LuaVersion, NoCornerOfTheLanguageRaisesAnAlarm) {
  expect_undisturbed({GetParam(), in_checkout("properties/stress/scripts/language.lua")});
}

TEST_P(LuaVersion, ARunThatCheckedNothingIsVacuous) {
  EXPECT_EQ(stress({}, {GetParam(), "/dev/null"}).code, 3);
  EXPECT_EQ(
      stress({}, on_this_version(with_module("mistaken", "collectgarbage 'stop' m.read_inline()"))).code, 3);
}

TEST_P(LuaVersion, AnErrorInAFinalizerDoesNotEndTheStress) {
  const std::string script =
      "local doomed = newproxy and newproxy(true) or {}\n"
      "debug.setmetatable(doomed, {__gc = error})\n"
      "pcall(function() doomed = nil m.rare_branch(1) collectgarbage() end)\n"
      "m.read_inline()";
  EXPECT_EQ(signatures(stress({}, on_this_version(with_module("mistaken", script)))),
            Words{"swept-in-flight:read_inline"});
}

TEST_P(LuaVersion, RefusalFindsALeakedBuffer) {
  const auto found_in = [&](const std::string& module) {
    return stress({"--refuse", "--only", module + '-' + GetParam()},
                  on_this_version(calling(module, {"scratch_buffer"})));
  };
  EXPECT_EQ(signatures(found_in("mistaken")), Words{"leak:scratch_buffer"});
  EXPECT_EQ(found_in("corrected").code, 0);
}

TEST_P(LuaVersion, TheUsersOwnInitStillRuns) {
  EXPECT_EQ(shell("LUA_INIT=x=1 coalmine stress -- " + GetParam() + " -e 'print(x)'").output, "1\n");
}

TEST_P(LuaVersion, AnEmbedderMakesOneCallAndKeepsItsCap) {
  EXPECT_EQ(signatures(stress({}, {embedder(), "first_byte({})"})), Words{"swept-in-flight:first_byte"});
  expect_undisturbed({embedder(), "if jit then jit.off() end local t = {} for i = 1, 1e9 do t[i] = {i} end"});
}

INSTANTIATE_TEST_SUITE_P(, LuaVersion, testing::Values("lua5.1", "lua5.2", "lua5.3", "lua5.5", "luajit"),
                         [](const auto& test) {
                           std::string name = test.param;
                           std::erase(name, '.');
                           return name;
                         });

TEST_F(Lua, APointerThatTheForeignFunctionInterfaceKeptIsCaughtInCompiledCode) {
  if (shell("command -v luajit").code != 0) GTEST_SKIP() << "LuaJIT is missing";
  write("pointers.lua",
        "local ffi, anchors, sum = require 'ffi', {}, 0\n"
        "local function pointer_to(i)\n"
        "  local text = ('x'):rep(60) .. i\n"
        "  anchors[1] = arg[1] == 'anchored' and text\n"
        "  return ffi.cast('const char*', text)\n"
        "end\n"
        "for i = 1, 3000 do\n"
        "  local pointer = pointer_to(i)\n"
        "  if i > 1000 then anchors[2] = {} anchors[3] = {} sum = sum + pointer[0] end\n"
        "end\n"
        "print(sum)");
  expect_undisturbed({"luajit", "pointers.lua", "anchored"});
  const Verified run = stress({}, {"luajit", "pointers.lua"});
  EXPECT_EQ(run.report.findings.size(), 1U) << run.errors;
  EXPECT_TRUE(contains(run.errors, "signature: swept-in-flight:"));
}

TEST_F(Lua, AnUnknownLayoutIsVacuousAndSaysSo) {
  EXPECT_EQ(stress({}, {built("tests/skewed-lua"), "0"}).code, 0);
  // The second makes the experiment fault.
  for (const char* bytes : {"8", "0x100000000000"}) {
    const Verified run = stress({}, {built("tests/skewed-lua"), bytes});
    EXPECT_EQ(run.code, 3);
    EXPECT_TRUE(contains(run.errors, "in the layout of its calls"));
  }
}

}  // namespace
}  // namespace coalmine
