#include "properties/support/script.h"
#include "properties/support/steps.h"

namespace coalmine {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(GuestFinalizer, RunsAtTheNextSafePointAndNotInsideGc) {
  EXPECT_EQ(transcript(R"(
      wrap(0, fn(print("finalized")))
      do(gc(), print("collected"))
      print("next"))"),
            "collected finalized next");
}

TEST(GuestFinalizer, RunsAtTheInterruptOrTheTaskWhicheverComesFirst) {
  const std::string queued = "interrupt 3\nwrap(0, fn(print(0)))\ngc()\n";
  EXPECT_EQ(transcript(queued + "print(1); print(2); print(3); turn()"), "1 2 0 3");
  EXPECT_EQ(transcript(queued + "do(print(1), turn()); print(2); print(3)"), "1 0 2 3");
}

TEST(GuestFinalizer, WaitsForASafePointWithStackToSpare) {
  Script script(R"(
      ceiling 1MiB
      wrap(0, fn(print("finalized")))
      f = fn(try(call(f), do(gc(), repeat(2, print("deep")))))
      call(f)
      print("shallow"))");
  script.run(ExecutorKind::tree);
  EXPECT_EQ(script.output, "deep deep finalized shallow");
}

TEST(GuestFinalizer, RunsAtTeardownWithTheGlobalsStillThere) {
  std::string output;
  const Scenario scenario = scenario_of(R"(word = "goodbye"; kept = retain(wrap(0, fn(print(word)))))");
  const Program program(scenario.body, language);
  Runtime(program, {.output = [&](std::string_view line) { output += line; }}).run(ExecutorKind::tree);
  EXPECT_EQ(output, "goodbye");
}

TEST(GuestFinalizer, IsANewEntryWhoseErrorsStayInside) {
  for (const ExecutorKind kind : executors) {
    Script script(R"(
        ceiling 64KiB
        wrap(0, fn(throw("thrown"))); wrap(0, fn(resize(array(), 1MiB))); wrap(0, fn(string(1MiB)))
        f = fn(call(f)); wrap(0, f)
        wrap(0, fn(gc(), print(size(string(1000)))))
        try(do(gc(), repeat(1, print("after"))), print("caught")))");
    EXPECT_EQ(script.run(kind).ending, Ending::completes);
    EXPECT_EQ(script.output, "1000 after");
    EXPECT_THAT(script.host.warnings, ElementsAre(HasSubstr("thrown"), HasSubstr("MemoryLimitError"),
                                                  HasSubstr("RangeError"), HasSubstr("RangeError")));
  }
}

TEST(WeakReference, ToAResurrectedValueStaysValid) {
  EXPECT_EQ(transcript(R"(
      plain = weak(object())
      call(fn(local(inner = object()), inside = weak(inner), wrap(0, fn(saved = inner))))
      gc(); gc(); print(deref(plain)); print(equal(deref(inside), saved))
      saved = nil; gc(); print(deref(inside)))"),
            "nil 1 nil");
}

TEST(ScriptThatNeverYields, DropsWrappersWorthAHundredCeilings) {
  // The reserve is 128 KiB. Live ballast brings the heap close to it.
  for (const std::size_t bytes : {KiB, 20 * KiB, 63 * KiB}) {
    for (const std::string ballast : {"", "fill(512KiB)", "fill(129KiB)"}) {
      const std::string count = std::to_string(100 * MiB / bytes + 1);
      EXPECT_EQ(
          transcript(fmt::format("ceiling 1MiB\n{}\nn = 0; repeat({}, wrap({}), n = add(n, 1)); print(n)",
                                 ballast, count, bytes)),
          count)
          << bytes << " bytes each, " << ballast;
    }
  }
}

TEST(Link, IsChargedOnlyWhileItLasts) {
  EXPECT_EQ(transcript(R"(
      a = wrap(0); b = wrap(0); before = used()
      link(a, b); print(sub(used(), before))
      unlink(a); print(sub(used(), before)))"),
            "24 0");
}

TEST(Retains, AreAListFromWhichAReleaseTakesTheOldestOfItsHalf) {
  enum { release_oldest, release, retain, actions = retain + 2 };
  for_all_steps(actions, [](Steps steps) {
    std::string text = "all = array(); repeat(8, push(all, wrap(0)))\n";
    std::vector<std::uint32_t> model;
    std::string expected = "start";
    text += "print(\"start\")\n";
    for (const Step& step : steps) {
      const std::uint32_t which = step.first % 8;
      if (step.action >= retain) {
        text += fmt::format("retain(get(all, {}))\n", which);
        model.push_back(which);
      } else {
        text += step.action == release ? fmt::format("release(get(all, {}))\n", which) : "release()\n";
        const auto oldest = step.action == release ? std::ranges::find(model, which) : model.begin();
        if (oldest != model.end()) model.erase(oldest);
      }
      const std::size_t index = step.second % (model.size() + 1);
      text += fmt::format("print(equal(retained({}), get(all, {})))\n", index,
                          index < model.size() ? model[index] : 8);
      expected += " 1";
    }
    ASSERT_EQ(transcript(text), expected);
  });
}

// n1 is retained, and its finalizer holds n2, which is not.
const std::string husk = R"(
    call(fn(local(n2 = wrap(10)), retain(wrap(10, fn(found = n2)))))
    gc()
    repeat(2, try(print(native_bytes(found)), print(caught()))))";

TEST(Husk, IsReportedOnceWithWhereItWasTouchedAndWhyItWasReleased) {
  for (const ExecutorKind kind : executors) {
    Script script(husk);
    script.run(kind);
    EXPECT_EQ(script.output, "nil nil");
    EXPECT_THAT(script.host.warnings,
                ElementsAre(AllOf(HasSubstr("in native_bytes at "), HasSubstr("wrappers.cpp:"),
                                  HasSubstr("released by its finalizer"))));
  }
}

TEST(Husk, ThrowsACatchableErrorIfTheHostPrefers) {
  EXPECT_THAT(transcript(husk, {.husks_throw = true}),
              testing::MatchesRegex("(TypeError: a husk was touched.*){2}"));
}

}  // namespace
}  // namespace coalmine
