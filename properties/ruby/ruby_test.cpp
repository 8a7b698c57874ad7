#include "properties/stress/stress.h"

namespace coalmine {
namespace {

struct Mistake {
  std::string name;
  std::string place;  // the function, variable or field that held the value; for a moved one, a function that
                      // handled it
  std::string fix;
};

void PrintTo(const Mistake& mistake, std::ostream* out) {
  *out << mistake.name;
}  // NOLINT(readability-identifier-naming)

const std::vector<Mistake> mistakes{{"unguarded_long_string", "unguarded_long_string", "put RB_GC_GUARD"},
                                    {"unguarded_short_string", "unguarded_short_string", "put RB_GC_GUARD"},
                                    {"copied_from_temporary", "copied_from_temporary", "put RB_GC_GUARD"},
                                    {"unguarded_across_yield", "unguarded_across_yield", "put RB_GC_GUARD"},
                                    {"unguarded_struct", "unguarded_struct", "put RB_GC_GUARD"},
                                    {"unregistered_global", "greeting", "to rb_gc_register_address before"},
                                    {"kept_argument", "remembered", "to rb_gc_register_address before"},
                                    {"unscanned_buffer", "unscanned_buffer[]", "ALLOCV"},
                                    {"unmarked_field", "unmarked_field[8]", "mark the field in dmark"},
                                    {"missing_barrier", "missing_barrier[8]", "RB_OBJ_WRITE"},
                                    {"missing_update", "box_put", "rb_gc_location"},
                                    {"moved_class", "moved_class", "pin the value"},
                                    {"short_mark_loop", "stack_push", "mark the field in dmark"},
                                    {"unmarked_parent", "new_cursor[8]", "mark the field in dmark"},
                                    {"dynamic_symbol", "cached_symbol", "to rb_gc_register_address before"},
                                    {"converted_in_helper", "converted_in_helper", "put RB_GC_GUARD"},
                                    {"kept_bytes", "kept_bytes", "to rb_gc_register_address before"}};

class Ruby : public Stress {
 protected:
  static Words cases(const std::string& build, Words names) {
    names.insert(names.begin(), {"ruby", "--disable-gems", "-I", built("tests/ruby-" + build),
                                 in_checkout("properties/ruby/mistakes.rb")});
    return names;
  }

  static Words running(const std::string& script, const std::string& build = "corrected") {
    return {"ruby", "--disable-gems", "-I", built("tests/ruby-" + build), "-rmistakes", "-e", script};
  }
};

class RubyMistake : public Ruby, public testing::WithParamInterface<Mistake> {};

TEST_P(RubyMistake, IsFoundWithItsPlaceItsLineAndItsFix) {
  const Verified run = stress({}, cases("mistaken", {GetParam().name}));
  ASSERT_EQ(run.code, 1) << run.errors;
  EXPECT_EQ(signatures(run), Words{"swept-in-flight:" + GetParam().place}) << run.errors;
  EXPECT_TRUE(contains(run.errors, GetParam().fix));
  EXPECT_TRUE(contains(run.errors, "mistakes.rb:"));
}

TEST_P(RubyMistake, HasACleanTwin) {
  const Verified run = stress({}, cases("corrected", {GetParam().name}));
  EXPECT_EQ(run.code, 0) << run.errors;
}

INSTANTIATE_TEST_SUITE_P(Each, RubyMistake, testing::ValuesIn(mistakes),
                         [](const auto& test) { return test.param.name; });

// One reads only a dead object's header, and in the other Ruby's own marker is the first to meet the dead
// object.
TEST_F(Ruby, AUseThatIsNotCaughtInTheActIsFoundByItsSymptom) {
  for (const std::string name : {"unregistered_too_soon", "raw_element_store"}) {
    EXPECT_EQ(stress({}, cases("mistaken", {name})).code, 1) << name;
    EXPECT_EQ(stress({}, cases("corrected", {name})).code, 0) << name;
  }
}

// The first methods' deep collections use up the grant for them, on a heap of this size.
TEST_F(Ruby, AMethodThatIsFirstCalledLateInALongRunStillGetsACompaction) {
  const Verified run = stress({}, running(R"(
    ballast = Array.new(250_000) { Object.new }
    Mistakes.new_stack.push(1).push(2).pop
    Mistakes.gather(*1..8)
    box = Mistakes.missing_update
    box.put("wo" + "rd")
    3_000_000.times { Object.new }
    box.get)",
                                          "mistaken"));
  EXPECT_EQ(signatures(run), Words{"swept-in-flight:box_put"}) << run.errors;
}

TEST_F(Ruby, AFindingGivesTheScriptsNameForAFunction) {
  const Verified run = stress({}, cases("mistaken", {"unmarked_field"}));
  EXPECT_TRUE(contains(run.errors, "scripts know box_get as Mistakes::Box#get"));
}

TEST_F(Ruby, AFindingReplays) {
  const Verified run = stress({}, cases("mistaken", {"unguarded_long_string"}));
  ASSERT_EQ(run.report.findings.size(), 1U) << run.errors;
  expect_reproduces(run.report.findings[0]);
}

TEST_F(Ruby, ArgumentsOnTheStackAndErrorsPassThroughTheHooks) {
  expect_undisturbed(running(R"(
    3.times do
      p Mistakes.gather(*"a".."h")
      p catch(:out) { Mistakes.unguarded_across_yield(1..9, 3) { throw :out, 7 } }
      p((Mistakes.unguarded_across_yield(1..9, 3) { raise "no" } rescue $!.message))
      steps = Mistakes.to_enum(:unguarded_across_yield, 1..9, 3)
      p steps.next, Mistakes.unregistered_global, steps.next
    end
    p Mistakes.method(:gather).arity)"));
}

TEST_F(Ruby, ThreadsAndForkedChildrenAreUndisturbed) {
  expect_undisturbed(running(R"(
    work = -> { Array.new(20) { Thread.pass; Mistakes.unscanned_buffer(3) }.uniq }
    p Array.new(3) { Thread.new(&work) }.map(&:value)
    $stdout.flush
    p Process.wait2(fork { p work.call })[1].exitstatus)"));
}

TEST_F(Ruby, AMistakeInAForkedChildIsFound) {
  const Verified run = stress({}, running("Process.wait fork { Mistakes.unguarded_struct }", "mistaken"));
  EXPECT_EQ(signatures(run), Words{"swept-in-flight:unguarded_struct"}) << run.errors;
}

// What the extension saw beforehand is freed by the Ractor's collections, unseen.
const std::string with_a_ractor = R"(
    kept = Array.new(20) { Mistakes.unscanned_buffer(3) }
    ractor = Ractor.new(2, name: "worker") { |n| Ractor.receive; GC.start; Array.new(9000) { "a" * n }.uniq }
    kept = nil
    p ractor.name, Mistakes.unscanned_buffer(2)
    ractor.send(:go)
    p ractor.respond_to?(:take) ? ractor.take : ractor.value
    Thread.pass until Ractor.count == 1
    )";

TEST_F(Ruby, ChecksGoOnOnceARactorHasEnded) {
  expect_undisturbed(running(with_a_ractor + "p Array.new(300) { |i| Mistakes.gather(*'a'..'h') }.uniq"));
  const Verified run = stress(
      {},
      running("Ractor.new {}; Thread.pass until Ractor.count == 1; Mistakes.unguarded_struct", "mistaken"));
  EXPECT_EQ(signatures(run), Words{"swept-in-flight:unguarded_struct"}) << run.errors;
}

TEST_F(Ruby, AMethodThatIsOnlyCalledWhileARactorRunsMakesTheRunVacuous) {
  const Verified run =
      stress({}, running("Mistakes.unguarded_struct; Ractor.new { sleep }; Mistakes.unscanned_buffer(3)"));
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "Mistakes.unscanned_buffer was called only while a Ractor ran"));
}

TEST_F(Ruby, AUsersOwnStressAndDisableKeepTheirMeaning) {
  expect_undisturbed(running(R"(
    Mistakes.unguarded_across_yield(1..9, 1) { p GC.stress }
    GC.stress = true
    Mistakes.unscanned_buffer(2)
    before = GC.count
    3.times { Object.new }
    p GC.stress, GC.count >= before + 3
    GC.stress = false
    GC.disable
    before = GC.count
    Mistakes.unguarded_struct
    p GC.count - before, GC.enable)"));
}

TEST_F(Ruby, FinalizersAndWeakMapsStillWork) {
  expect_undisturbed(running(R"(
    weak, kept, finalized = ObjectSpace::WeakMap.new, [], 0
    count = proc { finalized += 1 }
    50.times do
      kept << (weak[Object.new] = Mistakes.unregistered_global)
      ObjectSpace.define_finalizer(Mistakes.unregistered_global, count)
    end
    GC.start
    p kept.uniq, finalized > 40, ObjectSpace.each_object(String).count { |text| text == "hello" } >= 50)"));
}

TEST_F(Ruby, ARunThatCallsNoExtensionProvesNothing) {
  const Verified run = stress({}, {"ruby", "-e", "require 'set'"});
  EXPECT_EQ(run.code, 3) << run.errors;
  EXPECT_TRUE(contains(run.errors, "call a C extension"));
  EXPECT_EQ(stress({}, running("1")).code, 3);
}

TEST_F(Ruby, ARunWithTheCollectorDisabledProvesNothing) {
  EXPECT_EQ(stress({}, running("GC.disable; Mistakes.unguarded_struct", "mistaken")).code, 3);
}

TEST_F(Ruby, ACollectorThatFailsACheckProvesNothing) {
  write("deaf.rb", "def GC.stress=(mode); end");
  Words command = running("Mistakes.unguarded_struct", "mistaken");
  command.insert(command.begin() + 1, "-r./deaf");
  const Verified run = stress({}, command);
  EXPECT_EQ(run.code, 3) << run.errors;
  EXPECT_TRUE(contains(run.errors, "does not keep GC.stress"));
}

TEST_F(Ruby, OnlyLeavesOtherExtensionsAlone) {
  const Words command =
      running("require 'stringio'; StringIO.new('a').read; Mistakes.unguarded_struct", "mistaken");
  EXPECT_EQ(stress({"--only", "stringio"}, command).code, 0);
}

}  // namespace
}  // namespace coalmine
