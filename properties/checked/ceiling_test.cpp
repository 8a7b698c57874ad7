#include <cstdio>
#include <cstdlib>

#include "engine/values/object.h"
#include "properties/checked/verified.h"
#include "properties/support/workloads.h"

namespace coalmine {
namespace {

std::string ending_on_the_plain_engine(const std::string& text) {
  setenv("SCENARIO", print_scenario(scenario_of(text)).c_str(), 1);
  std::FILE* pipe = popen((shell_command({COALMINE_PLAIN_ENDING}) + R"( "$SCENARIO")").c_str(), "r");
  std::string message(1000, '\0');
  message.resize(std::fread(message.data(), 1, message.size(), pipe));
  EXPECT_EQ(pclose(pipe), 0);
  return message;
}

// The message has the site, the request and the bytes in use.
TEST(CheckedEngine, RefusesTheSameRequestAsThePlainOne) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {under_ceiling(256 * KiB, growth_with_garbage(false)), "the gate at property-growth"},
      {"ceiling 100000\na = nil; repeat(100000, a = array(a, canary()))",
       "a full collection did not make room"},
      {"ceiling 1MiB\na = array(); repeat(1000, push(a, string(9000)))", "the charge at string"},
      {"ceiling 256KiB\na = array(); repeat(1000, push(a, wrap(1000)), wrap(1000))",
       "the charge at native-half"},
      {"ceiling 256KiB\nf = fn(call(f, object())); call(f)", "the stack settle"},
      {fragmenting_loop(), "fragmentation"},
  };
  for (const auto& [text, cause] : cases) {
    const Verification checked = verified("inject none\nexecutor bytecode\n" + text);
    EXPECT_EQ(checked.verdict, Verdict::clean) << checked.detail;
    EXPECT_THAT(checked.outcome.message, testing::HasSubstr(cause));
    EXPECT_EQ(checked.outcome.message, ending_on_the_plain_engine(text));
  }
}

TEST(Gate, ThatRefusesWithoutCollectingStopsTheGrowthLoopEarlier) {
  const std::string text = under_ceiling(MiB, growth_with_garbage(false));
  for (const ExecutorKind kind : executors) {
    const auto properties_with = [&](const std::vector<std::string>& faults) {
      plant(faults);
      Script script(text);
      EXPECT_EQ(script.run(kind).refusal.value().path, Path::gate);
      return script.runtime.global("a").as<Object>()->properties.size();
    };
    const std::size_t faulty = properties_with({"gate-refuses-without-collecting"});
    const std::size_t sound = properties_with({});
    EXPECT_LT(faulty, sound);
    RecordProperty("properties", std::to_string(faulty) + " against " + std::to_string(sound));
  }
  EXPECT_EQ(verified("inject none\n" + text, {"gate-refuses-without-collecting"}).finding.value().kind,
            FindingKind::unjustified_refusal);
}

}  // namespace
}  // namespace coalmine
