// One bug gives one finding, named for what a person would fix.
#include <regex>

#include "properties/stress/cells.h"

namespace coalmine {
namespace {

class Holders : public Cells {
 protected:
  void expect_named(const std::string& word, const Words& expected, const std::string& sentence) const {
    const Verified run = stress({"--keep-going"}, cells({word}));
    EXPECT_EQ(signatures(run), expected) << run.errors;
    EXPECT_TRUE(contains(run.errors, sentence));
  }
};
INSTANTIATE_TEST_SUITE_P(, Holders, each_store, by_name);

TEST_P(Holders, ALocalIsNamedForItsFunction) {
  expect_named("local", {"swept-in-flight:local"}, "held by a local of local (cells.c:");
}

TEST_P(Holders, AFunctionThatReturnsALostValueIsBlamedWhateverItsName) {
  expect_named("uses_what_others_lost", {"swept-in-flight:gc_list", "swept-in-flight:new_pair"},
               "held by a local of new_pair");
}

TEST_P(Holders, AFunctionThatWasOnlyHandedTheValueIsNotBlamed) {
  expect_named("hands_on", {"swept-in-flight:hands_on"}, "held by a local of hands_on");
}

TEST_P(Holders, BugsInAnInterpretersLoopAreToldApartByWhatItWasCalling) {
  expect_named("dispatch", {"swept-in-flight:dispatch:churn_once", "swept-in-flight:dispatch:innocent_sum"},
               "across its call of churn_once");
}

TEST_F(Stress, AnInlinedSafePointIsNotBlamed) {
  EXPECT_EQ(signatures(stress({}, {built("tests/cells"), "passes_safe_point"})),
            Words{"swept-in-flight:passes_safe_point"});
}

TEST_P(Holders, AnUnmarkedGlobalIsOneBugWhoeverAllocates) {
  expect_named("global", {"swept-in-flight:current_token"},
               "held in the global current_token, which the collector does not mark");
}

TEST_P(Holders, AnUnmarkedFieldIsNamedByItsOffsetAndItsOwnersBirthplace) {
  const std::string offset = GetParam() == "paged" ? "16" : "32";
  expect_named("field", {"swept-in-flight:make_table[" + offset + "]"},
               "held at offset " + offset + " of a block born in make_table");
}

TEST_F(Stress, AnUnmarkedFieldIsOneBugWhoeverMakesItsOwner) {
  EXPECT_EQ(signatures(stress({"--keep-going"}, {built("tests/cells"), "field_of_two_makers"})),
            Words{"swept-in-flight:make_table[32]"});
}

TEST_P(Holders, WithoutSymbolsEachBugKeepsASignatureOfItsOwn) {
  ASSERT_EQ(shell(shell_command({"strip", "-o", "bare", built("tests/cells")})).code, 0);
  const Verified run =
      stress({"--keep-going"}, cells({"local", "uses_what_others_lost", "global", "field"}, "./bare"));
  EXPECT_EQ(run.report.findings.size(), 5U) << run.errors;
  for (const std::string& signature : signatures(run))
    EXPECT_TRUE(std::regex_search(signature, std::regex(":bare\\+0x[0-9a-f]+"))) << signature;
}

TEST_P(Holders, AreFoundBesideThreadsToo) {
  EXPECT_EQ(signatures(stress({"--keep-going"}, cells({"threaded", "local", "global"}))),
            (Words{"swept-in-flight:current_token", "swept-in-flight:local"}));
}

}  // namespace
}  // namespace coalmine
