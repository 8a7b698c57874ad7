#include "fuzz/generator.h"
#include "properties/checked/verified.h"
#include "properties/support/steps.h"

namespace coalmine {
namespace {

TEST(GeneratedScenario, IsReadBackAsItWasPrinted) {
  std::deque<Generator> generators;
  for (const Target& target : builtin_targets()) generators.emplace_back(language, target);
  for_all_steps(generators.size(), [&](Steps steps) {
    for (const Step& step : steps.first(steps.size() / 20)) {
      const Scenario scenario = generators[step.action].scenario(step.first);
      const std::string text = print_scenario(scenario);
      ASSERT_EQ(read_scenario(text), scenario) << text;
    }
  });
}

}  // namespace
}  // namespace coalmine
