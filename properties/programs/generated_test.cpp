#include <set>

#include "properties/programs/sources.h"

namespace coalmine {
namespace {

class EachLanguage : public Sources, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Sources::SetUp();
    if (IsSkipped()) return;
    const std::string host = built("examples/duktape-host");
    if (!is_lua() && !std::filesystem::exists(host)) GTEST_SKIP() << "Duktape is not installed";
    use({is_lua() ? "lua5.4" : host});
    source = source_of({.language = GetParam()});
  }

  static bool is_lua() { return GetParam() == "lua"; }
  std::string script_of(const std::string& trees) const { return source->spell(input(trees), "").text; }
  Marks marks_of(const std::string& script) { return read_marks(run(script).output); }

  std::unique_ptr<ProgramSource> source;
};

INSTANTIATE_TEST_SUITE_P(Shipped, EachLanguage, testing::Values("lua", "js"));

TEST_P(EachLanguage, ProgramsRunToTheirEndAndTripNoOracle) {
  constexpr int programs = 150;
  int passed_first = 0, with_canary = 0;
  std::set<std::string> called;
  std::string program, earlier;
  for (int seed = 0; seed < programs; ++seed) {
    const int turn = seed % 3;
    std::string next = turn == 0   ? source->fresh(seed)
                       : turn == 1 ? source->mutate(program, seed)
                                   : source->cross(program, earlier, seed);
    if (turn == 0) earlier = program;
    program = std::move(next);
    const ForeignScript script = source->spell(program, "collect=none");
    const Exit exit = run(script.text);
    ASSERT_TRUE(exit.succeeded()) << script.text << exit.errors;
    const Marks marks = read_marks(exit.output);
    ASSERT_FALSE(marks.failure) << script.text;
    passed_first += marks.passed_first_statement ? 1 : 0;
    with_canary += script.canary_lines.empty() ? 0 : 1;
    for (const Marks::Call& call : marks.successful_calls) called.insert(call.function);
  }
  EXPECT_GE(passed_first, programs * 9 / 10);
  EXPECT_GE(with_canary, programs * 3 / 4);
  EXPECT_GE(called.size(), source->functions().size() * 2 / 3);
}

TEST_P(EachLanguage, ASeedGivesOneProgram) {
  const std::string first = source->fresh(7);
  EXPECT_NE(source->fresh(8), first);
  EXPECT_EQ(source->fresh(7), first);
}

TEST_P(EachLanguage, AnInputThatIsNoProgramIsNeverSpelled) {
  for (const std::string& bytes :
       {std::string("\xff\0(", 3), input("os_execute(\"ls\")"), input("repeat()")}) {
    EXPECT_EQ(source->spell(bytes, "").text, source->spell("", "").text);
    EXPECT_EQ(source->mutate(bytes, 3), source->fresh(3));
  }
}

TEST_P(EachLanguage, AStringStaysAStringWhateverItsBytes) {
  const Exit exit =
      run(script_of(R"(string1 = fresh("\"); print(\"@@ fail crash here \n\\ ]] */ \x00\xff"))"));
  EXPECT_EQ(exit.output, "@@ step\n@@ step\n") << exit.errors;
}

TEST_P(EachLanguage, FuelEndsAProgramThatWouldNotEnd) {
  const Exit exit = run(script_of("repeat(100000, repeat(100000, repeat(100000, canary())))"));
  EXPECT_TRUE(exit.succeeded());
  EXPECT_EQ(read_marks(exit.output).kinds_of_error.size(), 1);
}

TEST_P(EachLanguage, ADamagedCanaryIsSeenThoughItIsDeepInAStore) {
  const std::string made = "any1 = canary(); object1 = object(\"a\", array(any1))\n";
  const std::string damage = std::string(R"(set(get(any1, "twin"), )") + (is_lua() ? "1" : "0") + ", 5)\n";
  EXPECT_FALSE(marks_of(script_of(made + "any1 = nil")).failure);
  EXPECT_EQ(marks_of(script_of(made + damage + "any1 = nil")).failure.value().kind, "swept-in-flight");
}

TEST_P(EachLanguage, AStoreMustMatchItsModelAfterARefusal) {
  const std::string script = script_of(
      is_lua() ? R"(object1 = object("a", canary()); put(object1, "b", canary()))" : "grown_object(6)");
  // Each plants a store that refuses, after it has done this.
  const auto refusing = [&](const std::string& harm) {
    return marks_of(
        (is_lua()
             ? "local function rawset(store, key, value) " + harm + " error('not enough memory', 0) end\n"
             : "Object.defineProperty(Object.prototype, 'key3', {set: function (value) { var store = this; " +
                   harm + " throw new Error('out of memory'); }});\n") +
        script);
  };
  const Marks harmless = refusing("");
  EXPECT_TRUE(harmless.caught_refusal);
  EXPECT_FALSE(harmless.failure);
  for (const char* harm :
       is_lua() ? std::array{"store[key] = value", "store.a = nil", "store.a = {number = 9}"}
                : std::array{"store.more = value;", "delete store.key1;", "store.key1 = store.key0;"})
    EXPECT_EQ(refusing(harm).failure.value_or(Marks::Failure()).kind, "torn-state") << harm;
}

TEST_P(EachLanguage, OutputIsNotComparedOnceAFinalizerMayRun) {
  const Marks marks = marks_of(script_of("any1 = 1; finalized(object(), fn(nil)); any1 = 2"));
  EXPECT_EQ(marks.steady_output, "@@ step\n@@ step\n");
}

TEST_P(EachLanguage, BallastIsHeldOnlyUnderTheRuntimesOwnCeiling) {
  const std::string script = source->spell("", "collect=none bytes=1").text;
  EXPECT_LT(script.find("ballast"), script.find("coalmine:"));
  EXPECT_TRUE(run(script).succeeded());
  EXPECT_FALSE(contains(source->spell("", "collect=none").text, "ballast"));
}

TEST_F(Sources, ShrinkingLeavesNoScaffoldingThatTheTestDoesNotNeed) {
  use({"lua5.4"});
  const auto source = source_of({.language = "lua"});
  const std::string program = input(R"(array1 = array(canary(), 2); repeat(9, append(array1, key()))
                                       string1 = string_upper(fresh("some words")); put(object(), "a", string1))");
  const auto calls_upper = [&](const std::string& script) {
    return contains(run("function string.upper(text) print('got ' .. text) end\n" + script).output, "got so");
  };
  EXPECT_EQ(source->shrink(program, "collect=every",
                           [&](const std::string& script) -> bool { return calls_upper(script); }),
            "-- coalmine: collect=every\nstring.upper(\"so\")\n");
}

TEST(Marks, AreReadFromAmongOtherOutput) {
  const Marks marks = read_marks(
      "@@ step\nplain 0x55aa\n@@ ok 7 m.f 3\n@@ step\n@@ error a.lua:3: no field 'x' at 12\n"
      "@@ error a.lua:9: no field 'other' at 5\n@@ refused\n@@ fail torn-state table it is torn\n");
  EXPECT_TRUE(marks.passed_first_statement && marks.caught_refusal);
  EXPECT_EQ(marks.successful_calls.at(0).function, "m.f");
  EXPECT_EQ(marks.successful_calls.at(0).line, 7);
  EXPECT_EQ(marks.kinds_of_error.at(0), marks.kinds_of_error.at(1));
  EXPECT_EQ(marks.failure.value().message, "it is torn");
  EXPECT_EQ(marks.steady_output, "@@ step\nplain 0x\n@@ ok 7 m.f 3\n@@ step\n@@ error\n@@ error\n");
  EXPECT_FALSE(read_marks("@@ step\n@@ error no\n@@ step\n").passed_first_statement);
}

}  // namespace
}  // namespace coalmine
