#include "properties/stress/stress.h"

namespace coalmine {
namespace {

class Mruby : public Stress {};

TEST_F(Mruby, TheHashBugOfVersion31IsFound) {
  if (shell("coalmine-mruby -e 'print MRUBY_VERSION'").output != "3.1.0") GTEST_SKIP() << "3.2 has the fix";
  const Verified run = stress({}, {"coalmine-mruby", "-e", "h={};20.times{|i|h[i]=i}"});
  ASSERT_EQ(signatures(run), Words{"swept-in-flight:ht_init"}) << run.errors;
  expect_reproduces(run.report.findings[0]);
}

TEST_F(Mruby, TheShippedSuppressionsGetPastItsOwnBugs) {
  const Verified run =
      stress({"--suppressions", built("share/coalmine/mruby-3.1.suppressions")},
             {"coalmine-mruby", "-e", "h={};20.times{|i|h[i]=i}; p Fiber.new{h.map{|k,v|v}.size}.resume"});
  EXPECT_EQ(run.code, 0) << run.errors;
  EXPECT_EQ(run.output, "20\n");
}

TEST_F(Mruby, TheMethodTablesBugIsKnownEvenIfTheMethodIsCalledMuchLater) {
  const Verified run =
      stress({"--suppressions", built("share/coalmine/mruby-3.1.suppressions")},
             {"coalmine-mruby", "-e",
              "class A; 40.times{|i| define_method(\"m#{i}\"){i}}; end; 3000.times{}; p A.new.m7"});
  EXPECT_EQ(run.code, 0) << run.errors;
  EXPECT_EQ(run.output, "7\n");
}

TEST_F(Mruby, AGemThatRestoresTheArenaTooEarlyIsFound) {
  const Verified run = stress({}, {built("tests/gem"), "mistaken"});
  EXPECT_EQ(signatures(run), Words{"swept-in-flight:ninth_byte"}) << run.errors;
  EXPECT_TRUE(contains(run.errors, "mrb_gc_protect"));
  expect_undisturbed({built("tests/gem"), "corrected"});
}

TEST_F(Mruby, AnUnknownLayoutIsVacuousAndSaysSo) {
  const Verified run = stress({}, {built("tests/gem-with-other-pages"), "mistaken"});
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(contains(run.errors, "not laid out as the adapter expects"));
}

TEST_F(Mruby, ASoundScriptIsUndisturbed) {
  expect_undisturbed(
      {"coalmine-mruby", "-e", "a = []; a[a.size] = [a.size.to_s * 9] while a.size < 3000; p a.last(3)"});
}

}  // namespace
}  // namespace coalmine
