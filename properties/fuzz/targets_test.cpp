// The fuzz targets by themselves, as libFuzzer programs.
#include "properties/fuzz/scenarios.h"

namespace coalmine {
namespace {

class Targets : public ScenarioCommand {
 protected:
  std::string fuzz(const std::string& target, int runs) const {
    const Exit exit = shell(shell_command(
        {built("libexec/coalmine/targets/" + target), "-seed=1", "-runs=" + std::to_string(runs)}));
    EXPECT_EQ(exit.code, 0) << exit.errors;
    return exit.errors;
  }

  static int number_after(const std::string& log, const std::string& label) {
    EXPECT_TRUE(contains(log, label));
    return std::stoi(log.substr(log.rfind(label) + label.size()));
  }
};

TEST_F(Targets, PropertyStoreMostlyCollectsWithOnlyAFrameHoldingACanaryAndOftenAtTheRealCeiling) {
  constexpr int runs = 20'000;
  const std::string log = fuzz("property_store", runs);
  EXPECT_GE(number_after(log, "scenarios.frame_only"), runs / 2);
  EXPECT_GE(number_after(log, "scenarios.forced_without_injection"), runs / 4);
}

TEST_F(Targets, TheOthersKeepTheirSharesOfScenariosInFlightAndAtTheRealCeiling) {
  struct Shares {
    const char* target;
    int percent_in_flight;
    int percent_forced;
  };
  constexpr int runs = 3000;
  for (const auto& [target, in_flight, forced] : {Shares{"budget", 20, 25},
                                                  {"builders", 25, 25},
                                                  {"call_stack", 12, 15},
                                                  {"element_store", 50, 25},
                                                  {"finalizers", 8, 12},
                                                  {"reentry", 25, 6}}) {
    const std::string log = fuzz(target, runs);
    EXPECT_GE(number_after(log, "scenarios.in_flight"), runs * in_flight / 100) << target;
    EXPECT_GE(number_after(log, "scenarios.forced_without_injection"), runs * forced / 100) << target;
  }
}

TEST_F(Targets, TheReaderIsGuidedByTheReadersOwnCode) {
  const Exit exit = shell(shell_command({built("libexec/coalmine/targets/reader"), "-runs=0",
                                         "-print_coverage=1", in_checkout("corpora/seeds/reader")}) +
                          " 2>&1 | grep ^COVERED_FUNC");
  EXPECT_TRUE(contains(exit.output, "try_read_scenario"));
}

// Under libc++, a vector that the unsanitized generator has grown would be reported where the engine reads
// it.
TEST_F(Targets, DoNotTrustAContainersMarksOnItsSpareCapacity) {
  const Exit exit =
      shell("ASAN_OPTIONS=help=1 " + shell_command({built("libexec/coalmine/targets/reader"), "-runs=0"}) +
            " 2>&1 | grep -A1 detect_container_overflow");
  EXPECT_TRUE(contains(exit.output, "Current Value: false"));
}

}  // namespace
}  // namespace coalmine
