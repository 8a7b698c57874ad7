// The ceiling as the system sees it. Each run has a process to itself, whose peak the kernel reports.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "properties/support/script.h"

namespace coalmine {
namespace {

using Check = std::function<void(Script&)>;

std::size_t peak_resident_bytes(const std::string& text, ExecutorKind kind, const Check& check) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    Script script(text);
    script.run(kind);
    check(script);
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  EXPECT_EQ(status, 0);
  return usage.ru_maxrss * KiB;
}

// The peak above that of an idle run, in ceilings.
double peak_over_idle(std::size_t ceiling, const std::string& text, ExecutorKind kind, const Check& check) {
  const std::string header = "ceiling " + std::to_string(ceiling) + "\n";
  const std::size_t idle = peak_resident_bytes(header, kind, [](Script&) {});
  const std::size_t peak = peak_resident_bytes(header + text, kind, check);
  const double ratio = (static_cast<double>(peak) - static_cast<double>(idle)) / static_cast<double>(ceiling);
  testing::Test::RecordProperty(std::string(name_of(kind)), std::to_string(ratio));
  return ratio;
}

void expect_near_the_ceiling(const std::string& text) {
  EXPECT_LE(peak_over_idle(16 * MiB, text, ExecutorKind::bytecode, [](Script&) {}), 1.25) << text;
}

TEST(ResidentSize, StaysNearTheCeilingWhileJsonIsEscapedOrRejected) {
  expect_near_the_ceiling(R"(to_json(times("\x01", 5000000)))");
  expect_near_the_ceiling(R"(parse_json(times("\n", 7000000)))");
  expect_near_the_ceiling(R"(parse_json(add(times("\n", 400000), "?")))");
}

TEST(ResidentSize, StaysNearTheCeilingWhenALongStringIsThrown) {
  expect_near_the_ceiling("throw(string(15000000))");
  EXPECT_EQ(transcript("throw(string(1001))"), "[" + std::string(1000, 'x') + "... (1001 bytes)]");
}

TEST(ResidentSize, OfAGrowingObjectIsWithinFivePercentOfTheCeiling) {
  for (const ExecutorKind kind : executors) {
    EXPECT_LE(
        peak_over_idle(16 * MiB, "a = object(); n = 0; repeat(1000000, set(a, key(), 1), n = add(n, 1))",
                       kind, [](Script& script) { EXPECT_GE(script.integer("n"), 4 * 65'534); }),
        1.05);
  }
}

TEST(ResidentSize, FollowsTheCeilingWhenSmallGarbageGivesWayToALargeBlock) {
  EXPECT_LE(
      peak_over_idle(16 * MiB, R"(
      a = nil; repeat(250000, a = array(a))
      a = nil; print(size(string(15MiB))))",
                     ExecutorKind::bytecode, [](Script& script) { EXPECT_EQ(script.output, "15728640"); }),
      1.05);
}

TEST(ResidentSize, SparePagesGoBeforeALargeBlockIsFirstTouched) {
  const auto peak_of = [](const std::string& last) {
    return peak_resident_bytes("ceiling 4MiB\nrepeat(70000, a = array(a)); a = nil; gc()\n" + last,
                               ExecutorKind::bytecode, [](Script&) {});
  };
  EXPECT_LE(peak_of("string(3MiB)"), peak_of("string(1)") + MiB);
}

TEST(ResidentSize, FollowsTheCeilingWhileAListWithSideBranchesIsMarked) {
  for (const char* node :
       {"array(list, array(), array(), array())", "array(array(), array(), array(), list)"}) {
    const std::string text =
        std::string("list = nil; n = 0; repeat(1000000, n = add(n, 1), list = ") + node + ")";
    EXPECT_LE(peak_over_idle(64 * MiB, text, ExecutorKind::bytecode,
                             [](Script& script) { EXPECT_GT(script.integer("n"), 100'000); }),
              1.05);
  }
}

TEST(ResidentSize, FollowsTheCeilingWhileManyWeakReferencesAreMarked) {
  EXPECT_LE(
      peak_over_idle(16 * MiB, "a = array(); n = 0; repeat(1000000, push(a, weak(a)), n = add(n, 1))",
                     ExecutorKind::bytecode, [](Script& script) { EXPECT_GT(script.integer("n"), 500'000); }),
      1.05);
}

TEST(ResidentSize, FollowsTheCeilingWhileALongStringIsParsed) {
  for (const char* size : {"2MiB", "5MiB"}) {
    const std::string text =
        std::string(R"(text = concat("\"", string()") + size + R"(), "\""); began = 1; parse_json(text))";
    EXPECT_LE(peak_over_idle(16 * MiB, text, ExecutorKind::bytecode,
                             [](Script& script) { EXPECT_EQ(script.integer("began"), 1); }),
              1.05);
  }
}

// A closure is charged, so the refusal of one can be caught.
const std::string hoarding = R"(
    pair = fn(local(first = arg(0)), local(second = arg(1)), fn(first, second))
    hoard = fn(try(repeat(1000000, hoarded = call(pair, hoarded, string(12000))), nil))
    leave_gaps = fn(try(repeat(1000000, kept = call(pair, kept, call(arg(0))),
                                        repeat(15, gone = call(pair, gone, call(arg(0))))), nil),
                    gone = nil, low_memory())
    )";

TEST(ResidentSize, StaysWithinThePromiseWhateverNativeMemoryIsHeldOrWasHeldBefore) {
  const auto peak_of = [](const std::string& text) {
    return peak_resident_bytes("ceiling 12MiB\n" + hoarding + text, ExecutorKind::bytecode, [](Script&) {});
  };
  const std::size_t idle = peak_of("try(string(1GiB), nil); low_memory(); string(1GiB)");
  for (const char* text : {
           // Scratch space, with the native stack under it.
           R"(a = array(); repeat(1000, push(a, 1)); n = 0
              f = fn(if(less(n = add(n, 1), 400), sort(a, f), do(call(hoard), throw(0)))); call(f))",
           // The native stack, after it has been left.
           "f = fn(each(array(1), f)); try(call(f), nil); call(hoard)",
           // Halves, and the gaps between them.
           "call(leave_gaps, fn(wrap(0))); call(hoard)",
           // What malloc keeps of the small stacks of many executors.
           "f = fn(if(arg(0), call(f, sub(arg(0), 1)), in_vm(f, 1000))); try(call(f, 0), nil); call(hoard)",
           // Stacks, beside pages that are nearly empty.
           "call(leave_gaps, fn(string(100))); f = fn(call(f)); call(f)",
           // Weak references that must wait for the end of marking.
           "a = array(); b = array(); repeat(1000000, k = key(), push(a, weak(k)), push(b, k))",
           R"(parse_json(concat("\"", times("\\n", 2000000), "\x01")))",
       }) {
    EXPECT_LE(peak_of(text), idle + 15 * MiB + MiB) << text;
  }
}

// The ceiling in MiB, and whether each frame has a `try`.
struct EndlessRecursion : testing::TestWithParam<std::tuple<int, bool>> {};
INSTANTIATE_TEST_SUITE_P(ResidentSize, EndlessRecursion,
                         testing::Combine(testing::Values(16, 64, 256), testing::Bool()));

TEST_P(EndlessRecursion, IsCaughtAndRepeatsToTheSameDepthWithinTwoPercentOfTheCeiling) {
  const int mebibytes = std::get<0>(GetParam());
  const bool through_try = std::get<1>(GetParam());
  // Only the innermost handler runs: a throw for each frame would take seconds.
  const std::string text = std::string("f = fn(n = add(n, 1), ") +
                           (through_try ? "try(call(f), error = caught()))" : "call(f))") + R"(
      before = used()
      n = 0; try(call(f), error = caught()); first = n
      between = used()
      n = 0; try(call(f), error = caught()); second = n
      after = used()
      print(error))";
  for (const ExecutorKind kind : executors) {
    const auto check = [&](Script& script) {
      EXPECT_EQ(script.output, "RangeError: out of memory");
      EXPECT_EQ(script.integer("second"), script.integer("first"));
      EXPECT_EQ(script.integer("between"), script.integer("before"));
      EXPECT_EQ(script.integer("after"), script.integer("before"));
      if (kind == ExecutorKind::bytecode && mebibytes == 64) {
        EXPECT_GE(script.integer("first"), 351'020);
      }
    };
    EXPECT_LE(peak_over_idle(mebibytes * MiB, text, kind, check), 1.02) << name_of(kind);
  }
}

}  // namespace
}  // namespace coalmine
