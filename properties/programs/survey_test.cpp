#include <set>

#include "properties/programs/sources.h"

namespace coalmine {
namespace {

class Survey : public Sources {
 protected:
  // What is learnt of a module that is written in Lua.
  std::string survey_of(const std::string& code, const std::string& test = "") {
    write("mine.lua", code);
    use({"env", "LUA_PATH=" + (folder / "?.lua").string(), "lua5.4"});
    SourceOptions options{.program = "lua5.4", .modules = {"mine"}};
    if (!test.empty()) options.corpus = {write("test.lua", test)};
    source = source_of(options);
    return read("survey");
  }

  std::unique_ptr<ProgramSource> source;
};

TEST_F(Survey, FindsFunctionsTheirOperandsAndTheMethodsOfTheirResults) {
  use(lua_with_pitfalls("corrected"));
  source = source_of({.program = "lua5.4", .modules = {"pitfalls"}});
  for (const char* entry : {"library pitfalls.letters(string|integer, extra...) -> pitfalls_letters_result",
                            "library pitfalls_letters_result:__call(pitfalls_letters_result, extra...)",
                            "library note:discuss(note, string|integer, function, extra...)",
                            "library shelf:cursor(shelf, extra...) -> cursor",
                            "library cursor:remaining(cursor,", R"("name", _string)", R"("unit", )"})
    EXPECT_TRUE(contains(read("survey"), entry));
  EXPECT_EQ(source->functions().size(), 23);
}

TEST_F(Survey, TakesOptionsAndRawKeysFromTheModulesOwnWords) {
  const std::string learnt = survey_of(R"x(return {
    open = function(mode)
      if type(mode) ~= "string" then error "bad argument #1 (string expected)" end
      if mode ~= "sideways" then error "bad argument #1 (invalid option)" end
    end,
    send = function(event)
      if type(event) ~= "table" then error "bad argument #1 (table expected)" end
      if not rawget(event, "payload") then error "it is incomplete" end
    end })x");
  EXPECT_TRUE(contains(learnt, R"(fresh("sideways"))"));
  EXPECT_TRUE(contains(learnt, R"(object("payload", )"));
}

TEST_F(Survey, GoesOnPastACallThatEndsTheProcess) {
  const std::string learnt = survey_of(R"(return {
    a = os.exit, b = function(x) if type(x) == "string" then os.exit(1) end assert(type(x) == "function") end })");
  EXPECT_TRUE(contains(learnt, "library mine.b(function, extra...)"));
}

TEST_F(Survey, ReplaysTheCallsOfAUsersTestWithFreshStrings) {
  const std::string learnt =
      survey_of(R"(
    local door = { __name = "door", __index = { knock = function() end } }
    return { enter = function(word, number)
      assert(word == "open " .. "sesame" and number == 40)
      return setmetatable({}, door)
    end })",
                "local door = require('mine').enter('open sesame', 40)\ndoor:knock(3)\n");
  EXPECT_TRUE(contains(learnt, R"(do(door1 = mine_enter(fresh("open sesame"), 40), door_knock(door1, 3)))"));
  EXPECT_EQ(source->functions(), (Words{"door:knock", "mine.enter"}));
}

TEST_F(Survey, StopsComparingOutputOnceAChildMayBeFinalized) {
  const std::string learnt = survey_of(R"(
    local function class(name, methods) return { __name = name, __index = methods, __gc = function() end } end
    local row = class("row", { read = function() end })
    local base = class("base", { query = function() return setmetatable({}, row) end })
    return { open = function() return setmetatable({}, base) end })");
  EXPECT_TRUE(contains(learnt, " unsteady: $(1):query("));
  EXPECT_FALSE(contains(learnt, " unsteady: mine.open("));
}

TEST_F(Survey, CallsMembersWhoseNamesAreKeywordsOrNoIdentifiers) {
  survey_of(R"(
    local function nothing() end
    local tape = { __name = "tape", __index = { ["end"] = function(self) assert(self.is_tape) end, _own = nothing } }
    return { ["not"] = nothing, ["is-on?"] = nothing, ["is-on!"] = nothing,
             new = function() return setmetatable({ is_tape = true }, tape) end })");
  std::set<std::string> called;
  for (int seed = 0; seed < 30; ++seed) {
    const Exit exit = run(source->spell(source->fresh(seed), "").text);
    ASSERT_TRUE(exit.succeeded()) << exit.errors;
    for (const Marks::Call& call : read_marks(exit.output).successful_calls) called.insert(call.function);
  }
  EXPECT_EQ(Words(called.begin(), called.end()),
            (Words{"mine.is-on!", "mine.is-on?", "mine.new", "mine.not", "tape:end"}));
}

TEST_F(Survey, AModuleMayHaveTheNameOfAKeywordAGlobalAHelperOrAVariable) {
  use({"env", "LUA_PATH=" + (folder / "?.lua").string(), "lua5.4"});
  for (const std::string name : {"while", "select", "error", "step", "any1", "coroutine"}) {
    write(name + ".lua", "return { wrap = function() return true end }");
    std::filesystem::remove(folder / "survey");
    source = source_of({.program = "lua5.4", .modules = {name}});
    EXPECT_EQ(std::ranges::count(source->functions(), name + ".wrap"), 1) << name;
    const std::string call = name + (name == "coroutine" ? "_wrap_module" : "_wrap") + "(fn(nil))";
    const Exit exit = run(source->spell(input("any1 = 1; inspect(any1); " + call), "").text);
    EXPECT_TRUE(contains(exit.output, " " + name + ".wrap ")) << exit.errors;
    EXPECT_FALSE(contains(exit.output, "@@ error"));
  }
}

TEST_F(Survey, IsNotRepeatedWhileItsFileIsThere) {
  survey_of("return { first = print }");
  survey_of("return { second = print }");
  EXPECT_EQ(source->functions(), Words{"mine.first"});
}

TEST_F(Survey, RefusesWhatIsNoModule) {
  EXPECT_TRUE(
      contains(complaint_of([&] { survey_of("return {}"); }), "'mine' did not load, or has no functions"));
  EXPECT_TRUE(contains(complaint_of([&] { survey_of("error 'no library'"); }), "no library"));
  EXPECT_TRUE(contains(complaint_of([&] { source_of({.program = "lua5.4", .modules = {"a\nb"}}); }),
                       "not the name of a module"));
  EXPECT_TRUE(
      contains(complaint_of([&] { source_of({.program = "vm", .modules = {"a"}}); }), "say with --language"));
  EXPECT_TRUE(
      contains(complaint_of([&] { source_of({.program = "node", .modules = {"a"}}); }), "how to survey"));
}

}  // namespace
}  // namespace coalmine
