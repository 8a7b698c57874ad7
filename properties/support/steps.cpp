#include "properties/support/steps.h"

#include <gtest/gtest-spi.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <ostream>
#include <vector>

namespace coalmine {
namespace {

constexpr std::uint32_t operand_limit = 1 << 30;

// Turns GoogleTest's failures into RapidCheck's, so that only the last, smallest one is reported.
void attempt(const std::function<void(Steps)>& property, Steps steps) {
  testing::TestPartResultArray failures;
  {
    const testing::ScopedFakeTestPartResultReporter reporter(&failures);
    property(steps);
  }
  if (failures.size() > 0) RC_FAIL(testing::PrintToString(failures.GetTestPartResult(0)));
}

}  // namespace

void showValue(const Step& step, std::ostream& out) {  // RapidCheck finds it by this name
  out << '{' << step.action << ", " << step.first << ", " << step.second << '}';
}

void for_all_steps(std::uint32_t actions, const std::function<void(Steps)>& property) {
  const auto below = [](std::uint32_t limit) {
    return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint32_t>(0, limit));
  };
  const auto lists = rc::gen::container<std::vector<Step>>(
      rc::gen::apply([](std::uint32_t action, std::uint32_t first,
                        std::uint32_t second) { return Step{action, first, second}; },
                     below(actions), below(operand_limit), below(operand_limit)));

  setenv("RC_PARAMS", "seed=1 max_success=200 max_size=200", 0);
  EXPECT_TRUE(rc::check([&] { attempt(property, *lists); }));
}

}  // namespace coalmine
