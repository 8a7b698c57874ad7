#include <sys/stat.h>

#include "properties/fuzz/scenarios.h"

namespace coalmine {
namespace {

using Exec = ScenarioCommand;

const std::string endless = "coalmine 1\na = object()\nrepeat(1000000, set(a, key(), 1))\n";

TEST_F(Exec, PrintsOnlyWhatTheProgramPrints) {
  write("sum.scenario", "coalmine 1\ncanary()\nprint(add(1, 2))\n");
  for (const char* executor : {"tree", "bytecode"}) {
    const Exit exit = coalmine({"exec", "sum.scenario", "--executor", executor});
    EXPECT_EQ(exit.code, 0);
    EXPECT_EQ(exit.output, "3\n");
    EXPECT_EQ(exit.errors, "");
  }
}

TEST_F(Exec, AnErrorOrARefusalExitsOneWithItsPlaceAndTrace) {
  write("throws.scenario", "coalmine 1\nf = fn(throw(\"no\"))\ncall(f)\n");
  const Exit error = coalmine({"exec", "throws.scenario"});
  EXPECT_EQ(error.code, 1);
  EXPECT_TRUE(contains(error.errors, "throws.scenario:2: error: no\n"));
  EXPECT_TRUE(contains(error.errors, "  in call, line 3\n"));

  write("grows.scenario", endless);
  const Exit refusal = coalmine({"exec", "grows.scenario", "--ceiling", "64KiB"});
  EXPECT_EQ(refusal.code, 1);
  EXPECT_TRUE(contains(refusal.errors, "grows.scenario:3: refusal: "));
}

TEST_F(Exec, BadFlagsAndEndlessInputsExitTwo) {
  write("idle.scenario", idle);
  ASSERT_EQ(mkfifo((folder / "fifo").c_str(), 0600), 0);
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{"exec", "/dev/zero"},
                                             {"exec", "fifo"},
                                             {"exec", "."},
                                             {"exec", "idle.scenario", "--ceiling", "0"},
                                             {"exec", "idle.scenario", "--ceiling", "17GiB"},
                                             {"exec", "idle.scenario", "--executor", "both"}}) {
    EXPECT_EQ(coalmine(arguments).code, 2) << arguments.back();
  }
}

TEST_F(Exec, ReadsAPipe) {
  EXPECT_EQ(shell("printf 'coalmine 1\\nprint(7)' | coalmine exec /dev/stdin").output, "7\n");
}

TEST_F(Exec, KeepsItsCeilingUnderASweep) {
  write("grows.scenario", "coalmine 1\na = array()\nrepeat(20000, push(a, string(400)))\n");
  const Verified sweep = verify({"ceiling", "--from", "1MiB", "--to", "32MiB", "--", "coalmine", "exec",
                                 "grows.scenario", "--ceiling", "{bytes}"});
  EXPECT_EQ(sweep.code, 0) << sweep.errors;
}

TEST_F(Exec, StaysWithinThePromiseUnderASmallCeilingWithGapsInEveryPageADeepStackOrALongFile) {
  write("gaps.scenario", R"(coalmine 1
      ceiling 256KiB
      pair = fn(local(first = arg(0)), local(second = arg(1)), fn(first, second))
      bytes = 0
      repeat(38, bytes = add(bytes, if(less(bytes, 128), 8, if(less(bytes, 1024), 90, 600))),
             try(do(kept = call(pair, kept, string(bytes)), repeat(1000, string(bytes))), nil))
      f = fn(call(f))
      in_tree(f))");
  write("empty.scenario", "coalmine 1\n");
  // The addresses that a process gets change how much of its files is resident.
  const auto median_peak = [&](const char* file) {
    std::array<std::uint64_t, 5> peaks{};
    for (std::uint64_t& peak : peaks)
      peak = std::stoull(
          shell(std::string("env time -o peak -qf %M coalmine exec ") + file + "; cat peak").output);
    std::ranges::sort(peaks);
    return peaks[2];
  };
  EXPECT_LE(median_peak("gaps.scenario"), median_peak("empty.scenario") + 256 * 5 / 4 + 1024);

  write("long.scenario", "coalmine 1\r\nceiling 16KiB\r\n#" + std::string(1'000'000, 'x'));
  EXPECT_LE(median_peak("long.scenario"), median_peak("empty.scenario") + 16 * 5 / 4 + 1024);
}

TEST_F(Exec, ChargesALargeProgramAndRejectsOneThatCannotFit) {
  std::string text = "coalmine 1\nprint(less(used(), 100000))\n";
  write("small.scenario", text);
  for (int i = 0; i < 1000; ++i) text += "1\n";
  write("large.scenario", text);
  EXPECT_EQ(coalmine({"exec", "small.scenario"}).output, "1\n");
  EXPECT_EQ(coalmine({"exec", "large.scenario"}).output, "0\n");
  const Exit exit = coalmine({"exec", "large.scenario", "--ceiling", "64KiB"});
  EXPECT_EQ(exit.code, 2);
  EXPECT_TRUE(contains(exit.errors, "too large to fit under a ceiling of 64KiB"));
}

TEST_F(Exec, TheReferencePageIsWhatFunctionsPrints) {
  EXPECT_EQ(coalmine({"functions"}).output, read_file(in_checkout("docs/functions.md")))
      << "run: coalmine functions >docs/functions.md";
}

}  // namespace
}  // namespace coalmine
