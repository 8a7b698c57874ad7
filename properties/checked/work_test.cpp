// The harness's budget of work bounds its time and its memory, whatever the scenario spends them on.
#include <sanitizer/allocator_interface.h>

#include "properties/checked/verified.h"

namespace coalmine {
namespace {

TEST(Work, ThatAsksForNoMemoryIsCountedToo) {
  const std::string strings = "s = string(200000)\nt = string(200000)\n";
  const std::string chain =
      "o = object()\nrepeat(999, p = object(), inherit(o, p), a = if(a, a, o), o = p)\n";
  const std::pair<std::string, std::string> cases[] = {
      {strings, "equal(s, t)"},
      {strings + "a = array(s, t)\n", "sort(a)"},
      {strings + "o = object(s, 1)\n", "get(o, t)"},
      {strings, "object(s, 1)"},
      {"s = times(\" \", 200000)\n", "parse_json_lines(s)"},
      {"a = array()\nresize(a, 25000)\n", "keys(a)"},
      {"a = array()\n", "set(a, 25000, 1), resize(a, 0)"},
      {chain, "get(a, 1)"},
      {chain, "inherit(object(), a)"},
  };
  for (const auto& [setup, work] : cases) {
    const auto ending = [text = "inject none\nsteps 30000\n" + setup, body = work](int rounds) {
      return verified(fmt::format("{}repeat({}, {})", text, rounds, body)).outcome.ending;
    };
    EXPECT_EQ(ending(10), Ending::completes) << work;
    EXPECT_EQ(ending(2000), Ending::stopped) << work;
  }
}

struct PeakMemory : ConsultObserver {
  void consulted(const ConsultRecord&) override {
    peak = std::max(peak, __sanitizer_get_current_allocated_bytes());
  }
  std::size_t peak = 0;
};

TEST(Work, TheModelOfTheStoresForgetsSweptArraysAndKeepsLiveOnes) {
  const Scenario scenario = scenario_of(
      "ceiling 16MiB\ninject none\nexecutor tree\n"
      "kept = array(1, 2)\nrepeat(100, resize(array(), 500000))");
  const std::size_t before = __sanitizer_get_current_allocated_bytes();
  PeakMemory memory;
  const Verification result = verify(scenario, language, {.observer = &memory});
  EXPECT_FALSE(result.finding) << result.detail;
  EXPECT_EQ(result.outcome.ending, Ending::completes);
  EXPECT_LT(memory.peak - before, 160 * MiB) << "of 381 MiB in all, with 64 MiB in the quarantine";
}

}  // namespace
}  // namespace coalmine
