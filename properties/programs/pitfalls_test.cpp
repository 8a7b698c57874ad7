// bench/programs/pitfalls hunts for all of the mistakes at once.
#include "properties/programs/sources.h"

namespace coalmine {
namespace {

class Pitfalls : public Sources {
 protected:
  static std::string source(const std::string& name) {
    return in_checkout("properties/programs/pitfalls/" + name);
  }

  // The first finding replays with the mistake, and not without.
  void expect_found(const Words& mistaken, const Words& corrected, Words arguments) {
    arguments.insert(arguments.end(), {"--first", "--time", "2m"});
    const Verified run = fuzz(mistaken, arguments);
    ASSERT_EQ(run.code, 1) << run.output << run.errors;
    const Finding& finding = run.report.findings.at(0);
    EXPECT_EQ(finding.kind, FindingKind::swept_in_flight);
    EXPECT_EQ(on(mistaken, {"repro", finding.file}).code, 1);
    EXPECT_NE(on(corrected, {"repro", finding.file}).code, 1) << finding.scenario;
    std::filesystem::remove_all(folder / "coalmine-out");
  }
};

TEST_F(Pitfalls, OrdinaryUseShowsNoneEvenUnderStress) {
  const Words stress{"stress", "--schedule", "every", "--guard-all"};
  Words command = lua_with_pitfalls("mistaken");
  command.push_back(source("ordinary_use.lua"));
  EXPECT_EQ(on(command, stress).code, 0);
  for (const auto& test : std::filesystem::directory_iterator(source("pebble_tests")))
    EXPECT_EQ(on({built("tests/pitfalls/mistaken/pebble"), test.path()}, stress).code, 0) << test.path();
}

TEST_F(Pitfalls, AModulesAreFoundFromItsNameAlone) {
  for (const char* mistake : {"iterator-input", "getter-result", "dropped-parent", "refused-growth"}) {
    SCOPED_TRACE(mistake);
    expect_found(lua_with_pitfalls("mistaken", mistake), lua_with_pitfalls("corrected"),
                 {"--module", "pitfalls"});
  }
}

TEST_F(Pitfalls, ARuntimesAreFoundFromItsTests) {
  for (const std::string mistake : {"gather", "count_up"}) {
    SCOPED_TRACE(mistake);
    expect_found({"env", "PITFALL=" + mistake, built("tests/pitfalls/mistaken/pebble")},
                 {built("tests/pitfalls/corrected/pebble")}, {"--corpus", source("pebble_tests")});
  }
}

}  // namespace
}  // namespace coalmine
