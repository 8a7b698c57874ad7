// Each window in which one root alone holds a canary is tested twice: with collections that the seam injects,
// and with those that a real ceiling forces. The control for both is the same run without that root.
#include "properties/checked/verified.h"

namespace coalmine {
namespace {

struct Window {
  std::string root;
  std::string operation;  // `call(bird)` gives a canary that nothing else holds
  std::string setup;
};

const std::string with_tombstone = "o = object(0, 0, 1, 1); delete(o, 0)";

const std::vector<Window> windows{
    {"property-growth.value", "set(o, 0, call(bird))"},
    {"property-growth.key", "set(o, call(bird), 0)"},
    {"property-growth.owner", "set(object(0, call(bird), 1, 1), 2, 2)"},
    {"property-compaction.value", "set(o, 2, call(bird))", with_tombstone},
    {"property-compaction.key", "set(o, call(bird), 2)", with_tombstone},
    {"property-compaction.owner", "set(do(set(o, 1, call(bird)), o), 2, o = nil)", with_tombstone},
    {"element-growth.value", "push(array(), call(bird))"},
    {"element-growth.owner", "push(array(call(bird), 1, 2, 3), 4)"},
    {"accessor.getter", "accessor(o, 0, call(bird))"},
    {"accessor.setter", "accessor(o, 0, nil, call(bird))"},
    {"accessor.key", "accessor(o, call(bird), 1)"},
    {"accessor.owner", "accessor(object(0, call(bird)), 1, 1)"},
    {"descriptor.value", "define(o, 0, d)", R"(d = object(); accessor(d, "value", bird))"},
    {"descriptor.getter", "define(o, 0, d)", R"(d = object(); accessor(d, "get", bird))"},
    {"define-all.staged", "define_all(o, all)",
     R"(d = object(); accessor(d, "value", bird); all = object(0, d, 1, object()))"},
    {"proxy.value", "set(p, 0, call(bird))", "p = proxy(o, object())"},
    {"proxy.result", "define(p, 0, o)", R"(p = proxy(object(0, 0), object("define", bird)))"},
    {"each.snapshot", "each(a = array(0, call(bird)), fn(resize(a, 0), string(400)))"},
    {"sort.snapshot", "sort(a = array(0, 1, call(bird)), fn(resize(a, 0), string(400)))"},
};

struct Canaries : testing::TestWithParam<Window> {
  // Calls `check` with the start of a scenario, for each executor alone and for a fresh and an aged canary.
  static void for_each_variant(const std::function<void(const std::string&)>& check) {
    for (const ExecutorKind kind : executors) {
      for (const std::string bird : {"canary()", "take(pen, 0)"}) {
        const std::string start = "executor " + std::string(name_of(kind)) +
                                  "\nceiling 64KiB\npen = array(canary()); bird = fn(" + bird +
                                  ")\no = object()\n" + GetParam().setup + "\n";
        SCOPED_TRACE(start);
        check(start);
      }
    }
  }

  static void expect_held_by_its_root(const std::function<Sweep(const std::vector<std::string>&)>& sweep) {
    const Sweep rooted = sweep({});
    EXPECT_THAT(rooted.findings, testing::IsEmpty());
    EXPECT_GT(rooted.tally.frame_only, 0U);
    EXPECT_GE(rooted.tally.controls_swept, rooted.tally.injected + rooted.tally.forced);
    EXPECT_THAT(sweep({GetParam().root}).findings, has_swept_in_flight());
  }
};

INSTANTIATE_TEST_SUITE_P(, Canaries, testing::ValuesIn(windows), [](const auto& test) {
  std::string name = test.param.root;
  std::ranges::replace_if(name, [](char c) { return c == '-' || c == '.'; }, '_');
  return name;
});

void PrintTo(const Window& window, std::ostream* out) { *out << window.root; }

TEST_P(Canaries, SurviveCollectionsInjectedAtTheSeam) {
  for_each_variant([](const std::string& start) {
    expect_held_by_its_root([&](const auto& faults) {
      Sweep sweep;
      sweep.add(verified("inject every\n" + start + GetParam().operation, faults));
      EXPECT_EQ(sweep.tally.forced, 0U);
      return sweep;
    });
  });
}

TEST_P(Canaries, SurviveCollectionsForcedAtTheRealGate) {
  for_each_variant([](const std::string& start) {
    expect_held_by_its_root([&](const auto& faults) {
      // Each consult in turn is the one that finds the room taken by garbage.
      Sweep sweep;
      for (int slack = 0; slack <= 400; slack += 16) {
        sweep.add(verified("inject none\nautomatic off\n" + start + "garbage = buffer(4KiB); fill(" +
                               std::to_string(slack) + "); garbage = nil\n" + GetParam().operation,
                           faults));
      }
      EXPECT_EQ(sweep.tally.injected, 0U);
      return sweep;
    });
  });
}

}  // namespace
}  // namespace coalmine
