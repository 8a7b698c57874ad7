// The other tests of campaigns run Lua 5.4. These hold for each of the other runtimes that has a language.
#include "properties/foreign/runtimes.h"

namespace coalmine {
namespace {

class OtherRuntime : public OnRuntimes, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    OnRuntimes::SetUp();
    if (!std::filesystem::exists(modules()) || shell("command -v " + GetParam()).code != 0)
      GTEST_SKIP() << GetParam() << " is missing";
  }

  static std::string modules() { return built("tests") + "/for-" + GetParam(); }

  static Words runtime() {
    return {"env", "LUA_CPATH=" + modules() + "/?.so", "RUBYLIB=" + modules(), "RUBYOPT=--disable-gems",
            GetParam()};
  }
};

TEST_P(OtherRuntime, AModulesMistakeIsFoundAndReplays) {
  const Verified run = fuzz(runtime(), {"--module", "one_mistake", "--first", "--time", "2m"});
  ASSERT_EQ(signatures(run), Words{"swept-in-flight:stale"}) << run.output << run.errors;
  const Exit again = shell(run.report.findings[0].reproduce);
  EXPECT_TRUE(contains(again.output, "signature: swept-in-flight:stale\n")) << again.errors;
}

TEST_P(OtherRuntime, ItsLanguagesProgramsRunWithValuesInFlight) {
  const Verified run = fuzz(runtime(), {"--language", GetParam() == "ruby" ? "ruby" : "lua", "--time", "3"});
  EXPECT_TRUE(run.report.counts.contains("programs.in_flight")) << run.output << run.errors;
}

INSTANTIATE_TEST_SUITE_P(, OtherRuntime,
                         testing::Values("lua5.1", "lua5.2", "lua5.3", "lua5.5", "luajit", "ruby"),
                         [](const auto& test) {
                           std::string name = test.param;
                           std::erase(name, '.');
                           return name;
                         });

}  // namespace
}  // namespace coalmine
