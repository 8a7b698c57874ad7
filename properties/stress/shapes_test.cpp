// Wherever a pointer is kept, its bug gives one finding, which says where.
#include "properties/stress/stress.h"

namespace coalmine {
namespace {

using Shapes =
    std::map<std::string, std::string>;  // a case, and the place in its signature, up to any open bracket

class Shape : public Stress {
 protected:
  void expect_places(const Words& program, const Shapes& shapes) const {
    for (const auto& [name, place] : shapes) {
      Words command = program;
      command.push_back(name);
      const Verified run = stress({"--keep-going"}, command);
      EXPECT_EQ(run.report.findings.size(), 1U) << run.errors;
      EXPECT_TRUE(
          contains(run.errors, "signature: swept-in-flight:" + place + (place.ends_with('[') ? "" : "\n")));
      EXPECT_FALSE(contains(run.errors, "vacuous")) << name;
    }
  }
};

TEST_F(Shape, InARuntime) {
  expect_places({built("tests/stack_machine")}, {{"build_list", "build_list"},
                                                 {"looks_up_names", "symbols"},
                                                 {"unwinds", "new_machine[136]"},
                                                 {"joins", "concatenate"},
                                                 {"resolves", "current_scope"},
                                                 {"compile", "compile"},
                                                 {"copies", "copy_tree"},
                                                 {"add_boxed", "add_boxed"},
                                                 {"split_once", "split_once"},
                                                 {"loads_constants", "add_constant[]"}});
}

TEST_F(Shape, EachFieldOfAGlobalIsABugOfItsOwn) {
  const auto found_in = [&](const char* name) {
    return signatures(stress({}, {built("tests/stack_machine"), name}));
  };
  EXPECT_NE(found_in("open_ports"), found_in("writes"));
  EXPECT_TRUE(found_in("writes").at(0).starts_with("swept-in-flight:ports"));
}

TEST_F(Shape, WhereTheHolderCannotBeToldNobodyIsBlamed) {
  EXPECT_TRUE(contains(stress({}, {built("tests/stack_machine"), "jumps"}).errors,
                       "held in memory whose birth was not seen, so the finding is named for follow_jump"));
}

TEST_F(Shape, InALuaModule) {
  if (!std::filesystem::exists(built("tests/shapes.so"))) GTEST_SKIP() << "the Lua adapter is off";
  expect_places({"lua5.4", in_checkout("properties/stress/scripts/shapes.lua"), built("tests/shapes.so")},
                {{"settings", "settings[8]"},
                 {"new_reader", "new_reader[40]"},
                 {"new_cursor", "new_cursor[32]"},
                 {"join_names", "join_names"},
                 {"describe", "describe"},
                 {"reject_key", "reject_key"},
                 {"run_arguments", "run_arguments["},
                 {"worker", "worker"},
                 {"register_reader", "register_reader"},
                 {"sort_numbers", "sort_numbers"},
                 {"wrap_text", "wrap_text[40]"},
                 {"copy_name", "copy_name"}});
}

TEST_F(Shape, AStrippedHelperIsOneBugWhoeverCallsIt) {
  if (!std::filesystem::exists(built("tests/shapes.so"))) GTEST_SKIP() << "the Lua adapter is off";
  ASSERT_EQ(shell(shell_command({"strip", "-o", "bare.so", built("tests/shapes.so")})).code, 0);
  expect_places({"lua5.4", in_checkout("properties/stress/scripts/shapes.lua"), "./bare.so"},
                {{"shares_a_helper", "shapes.shout"}});
}

TEST_F(Shape, AModulesBufferIsGuardedHoweverItWasAllocated) {
  if (!std::filesystem::exists(built("tests/shapes.so"))) GTEST_SKIP() << "the Lua adapter is off";
  for (const char* way : {"aligned_alloc", "memalign", "posix_memalign", "valloc", "reallocarray"}) {
    expect_places({"env", std::string("WAY=") + way, "lua5.4",
                   in_checkout("properties/stress/scripts/shapes.lua"), built("tests/shapes.so")},
                  {{"reuse_buffer", "reuse_buffer"}});
  }
}

}  // namespace
}  // namespace coalmine
