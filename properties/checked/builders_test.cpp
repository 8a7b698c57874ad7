#include "properties/checked/verified.h"
#include "properties/support/steps.h"
#include "properties/support/workloads.h"

namespace coalmine {

void PrintTo(const Builder& builder, std::ostream* out) { *out << builder.name; }

namespace {

struct BuilderSweep : testing::TestWithParam<Builder> {
  // 200 ceilings, 8 bytes apart, from 1,200 bytes below the smallest that is enough.
  static Sweep around_the_crossing(const std::string& inject, const std::vector<std::string>& faults = {}) {
    const std::string text = GetParam().scenario();
    const std::size_t first = smallest_ceiling(text) - 1200;
    Sweep sweep;
    for (std::size_t i = 0; i < 200; ++i) {
      sweep.add(verified(under_ceiling(first + 8 * i, fmt::format("inject {}\nexecutor {}\n{}", inject,
                                                                  name_of(executors[i % 2]), text)),
                         faults));
    }
    return sweep;
  }
};
INSTANTIATE_TEST_SUITE_P(, BuilderSweep, testing::ValuesIn(builders),
                         [](const auto& test) { return test.param.name; });

TEST_P(BuilderSweep, FindsNothingAroundItsCrossingWithOrWithoutInjection) {
  for (const std::string inject : {"none", "every"}) {
    Sweep sweep = around_the_crossing(inject);
    EXPECT_THAT(sweep.findings, testing::IsEmpty()) << inject;
    EXPECT_EQ(sweep.endings[Ending::refusal], 150) << inject;
    EXPECT_EQ(sweep.endings[Ending::completes], 50) << inject;
    EXPECT_GE(sweep.tally.forced, 150U) << inject;
  }
}

// A builder that makes one cell is covered by the frame at that cell's gate, and has no use for the nursery.
TEST_P(BuilderSweep, FailsWithTheNurseryOffIfItMakesSeveralCells) {
  for (const std::string inject : {"none", "every"}) {
    // In a process of its own, because ASan may see the swept cell before an oracle does.
    const auto sweep_and_exit = [&] {
      const Sweep sweep = around_the_crossing(inject, {"nursery"});
      std::cerr << testing::PrintToString(sweep.findings);
      std::_Exit(sweep.findings.empty() ? 0 : 1);
    };
    const bool fails = GetParam().makes_many_cells;
    EXPECT_EXIT(sweep_and_exit(), testing::ExitedWithCode(fails ? 1 : 0),
                fails ? "swept-in-flight|use-after-poison" : "")
        << inject;
  }
}

// A property means little unless it is tried on both sides of the ceiling.
struct BuilderProperty : testing::Test {
  ~BuilderProperty() override {
    EXPECT_GE(endings[Ending::completes], 20);
    EXPECT_GE(endings[Ending::refusal], 20);
  }

  // The first step chooses the schedule and the room. The check may be refused, but must not be false.
  void expect_true_near_the_ceiling(Steps steps, const std::string& setup, const std::string& check) {
    if (steps.empty()) return;
    const std::array<std::string, 3> schedules{"none", "every", "random " + std::to_string(steps[0].second)};
    const Verification result = verified(
        under_ceiling(256 * KiB, "inject " + schedules[steps[0].first % 3] + "\n" + setup + "\nfill(" +
                                     std::to_string(steps[0].second % (100 * steps.size())) + ")\nif(" +
                                     check + ", nil, throw(\"false\"))"));
    EXPECT_FALSE(result.finding) << result.detail;
    EXPECT_THAT(result.outcome.ending, testing::AnyOf(Ending::completes, Ending::refusal)) << result.detail;
    ++endings[result.outcome.ending];
  }

  std::map<Ending, int> endings;
};

// In a scenario's string, so quotes are escaped.
std::string json_of(Steps steps) {
  enum { open_array, open_object, close, string };
  std::string text = "[";
  std::string closers = "]";
  for (const Step& step : steps) {
    if (step.action == close) {
      if (closers.size() > 1) text += closers.back(), closers.pop_back();
      continue;
    }
    if (text.back() != '[' && text.back() != '{') text += ',';
    if (closers.back() == '}') text += R"(\"k)" + std::to_string(text.size()) + R"(\":)";
    if (step.action == open_array || step.action == open_object) {
      text += "[{"[step.action];
      closers += "]}"[step.action];
    } else {
      text += step.action == string ? R"(\")" + std::string(step.first % 40, 's') + R"(\")"
                                    : std::to_string(step.first);
    }
  }
  return text + std::string(closers.rbegin(), closers.rend());
}

TEST_F(BuilderProperty, JsonComesBackAsItWasOrIsRefused) {
  for_all_steps(5, [this](Steps steps) {
    steps = steps.first(steps.size() / 5);
    const std::array<std::string, 3> parsers{"parse_json(text)", "parse_json(text, fn(key(), arg(1)))",
                                             "get(parse_json_lines(text), 0)"};
    expect_true_near_the_ceiling(steps, "text = \"" + json_of(steps) + "\"",
                                 "equal(text, to_json(" + parsers[steps.size() % 3] + "))");
  });
}

TEST_F(BuilderProperty, SplitThenJoinedByEntriesAndConcatIsTheSameTextOrIsRefused) {
  for_all_steps(3, [this](Steps steps) {
    steps = steps.first(steps.size() / 5);
    std::string text;
    for (const Step& step : steps) text += "ab,"[step.action];
    expect_true_near_the_ceiling(steps, "text = \"" + text + "\"; joined = \"\"", R"(do(
        parts = concat(array(), split(text, ",")),
        each(entries(parts), fn(joined = concat(joined, get(arg(0), 1), ","))),
        if(equal(size(keys(parts)), size(parts)), equal(joined, concat(text, ",")))))");
  });
}

}  // namespace
}  // namespace coalmine
