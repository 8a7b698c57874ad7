// A process is stressed even if its runner gives it an environment of its own.
#include "properties/stress/lua.h"

namespace coalmine {
namespace {

TEST_F(Stress, AnEmptyEnvironmentHidesNoBug) {
  for (const char* way : {"execve", "execvpe", "execle", "fexecve", "execveat", "posix_spawn", "posix_spawnp",
                          "execv", "execvp", "execl", "execlp", "system", "popen"}) {
    EXPECT_EQ(signatures(stress({}, {built("tests/launcher"), way, built("tests/cells"), "local"})),
              Words{"swept-in-flight:local"})
        << way;
  }
  expect_undisturbed({built("tests/launcher"), "system", built("tests/cells"), "churn"});
}

TEST_F(Stress, ABugBehindAnEmptyEnvironmentReplays) {
  const Verified run = stress({}, {"sh", "-c", "$0 churn; env -i $0 local; true", built("tests/cells")});
  ASSERT_EQ(signatures(run), Words{"swept-in-flight:local"});
  expect_reproduces(run.report.findings[0]);
}

TEST_F(Stress, ATestMayPrintTheEnvironmentThatItMade) {
  expect_undisturbed({"sh", "-c", "$0 churn; env -i A=1 env; env -i B=2 printenv", built("tests/cells")});
}

TEST_F(Lua, KeepsTheVariablesThatItsRunnerChose) {
  if (!std::filesystem::exists(built("tests/mistaken.so"))) GTEST_SKIP() << "the Lua adapter is off";
  const auto with_variables = [](Words command) {
    command.insert(command.begin(), {"env", "-i", "LUA_INIT=print 'first'", "LD_PRELOAD=libm.so.6", "A=1"});
    return command;
  };
  expect_undisturbed(with_variables(
      {"lua5.4", "-e",
       "print({os.getenv 'A'} == {}, os.getenv 'A', os.getenv 'HOME', os.getenv 'LD_PRELOAD':sub(1, 9))"}));
  EXPECT_EQ(signatures(stress({}, with_variables(calling("mistaken", {"read_inline"})))),
            Words{"swept-in-flight:read_inline"});
}

}  // namespace
}  // namespace coalmine
