#include "fuzz/programs/outline.h"
#include "fuzz/programs/reducer.h"
#include "fuzz/programs/test_files.h"
#include "properties/programs/sources.h"

namespace coalmine {
namespace {

const std::string blocks = R"x(local list = {1, "a, (b", {2}}  -- it's a list
for i = 1, 3 do
  if i > 1 then
    print(list[i],
          ")")
  else
    print(i)
  end
end
)x";

Words parts(const std::string& text, std::vector<Span> Outline::* part) {
  Words all;
  const Outline outline(text);
  for (const Span& span : outline.*part) all.emplace_back(span.of(text));
  return all;
}

TEST(Outline, AStatementHasItsBlockAndTheLinesThatItsBracketsSpan) {
  std::vector<std::size_t> lines;
  for (const std::string& statement : parts(blocks, &Outline::statements))
    lines.push_back(lines_of(statement).size());
  EXPECT_EQ(lines, (std::vector<std::size_t>{1, 8, 6, 2, 1}));
  EXPECT_EQ(parts("if (a) {\nb();\n} else {\nc();\n}\n", &Outline::statements),
            (Words{"if (a) {\nb();\n} else {\nc();\n}\n", "b();\n", "c();\n"}));
}

TEST(Outline, BracketsAndCommasInStringsAreText) {
  EXPECT_EQ(parts(R"x(f(1, "a, (\"b", [2]) it's ')')x", &Outline::items),
            (Words{"1", R"( "a, (\"b")", " [2]", "2"}));
  EXPECT_EQ(strings_in(R"(f("a\n\"b", 'c', "c") # don't)"), (Words{"a\n\"b", "c"}));
}

class Splicing : public Sources {
 protected:
  Words mutants_of(const std::filesystem::path& corpus, int count) {
    const auto source = source_of({.program = "vm", .corpus = {corpus}});
    Words all;
    for (int seed = 0; seed < count; ++seed) {
      all.push_back(seed % 3 == 0   ? source->fresh(seed)
                    : seed % 3 == 1 ? source->mutate(all.back(), seed)
                                    : source->cross(all.back(), all.front(), seed));
    }
    return all;
  }
};

TEST_F(Splicing, KeepsBracketsAndQuotesWhole) {
  for (const std::string& mutant : mutants_of(write("a.vm", blocks), 600)) {
    std::string open;
    bool is_quoted = false;
    for (const char c : mutant) {
      is_quoted ^= c == '"';
      ASSERT_FALSE(is_quoted && c == '\n') << mutant;
      if (const std::size_t at = std::string_view("([{").find(c); !is_quoted && at < 3) open += ")]}"[at];
      if (is_quoted || std::string_view(")]}").find(c) == std::string_view::npos) continue;
      ASSERT_TRUE(open.ends_with(c)) << mutant;
      open.pop_back();
    }
    ASSERT_EQ(open, "") << mutant;
  }
}

TEST_F(Splicing, JoinsTestsRepeatsStatementsAndSwapsLiterals) {
  write("tests/a.vm", "push(1)\n");
  write("tests/deeper/b.vm", "pop(\"x\")\n");
  const Words mutants = mutants_of(folder / "tests", 2000);
  std::string past_a_threshold;
  for (int i = 0; i < 33; ++i) past_a_threshold += "push(1)\n";
  for (const std::string& wanted :
       Words{"push(1)\npop(\"x\")\n", past_a_threshold, "push(17)", "push(\"x\")", "\"xxxxxxxxx"}) {
    EXPECT_TRUE(std::ranges::any_of(mutants, [&](const std::string& mutant) -> bool {
      return contains(mutant, wanted);
    })) << wanted;
  }
}

TEST_F(Splicing, TakesOnlyTestsFromAFolderHoweverTheyWereSaved) {
  write("clean/a.vm", "one\ntwo\n");
  write("saved/a.vm", "\xef\xbb\xbfone\r\ntwo");
  for (const char* other : {"a.out", "b.out", "README.md", ".git/a.vm"})
    write(std::string("saved/") + other, "other\n");
  write("saved/binary.vm", std::string("a\0b\n", 4));
  EXPECT_EQ(mutants_of(folder / "saved", 30), mutants_of(folder / "clean", 30));
  write("empty/a.vm", "\n");
  EXPECT_TRUE(contains(complaint_of([&] { mutants_of(folder / "empty", 1); }), "a.vm: it is empty"));
  EXPECT_TRUE(contains(complaint_of([&] { mutants_of(folder / "missing", 1); }), "missing"));
}

TEST_F(Splicing, StatesItsSettingsOnlyInALanguageThatIsKnown) {
  const std::string test = "#!/usr/bin/lua\nprint(1)\n";
  const auto spelled = [&](const std::string& program) {
    return source_of({.program = program, .corpus = {write("a.lua", test)}})
        ->spell(test, "collect=none")
        .text;
  };
  EXPECT_EQ(spelled("lua5.4"), "#!/usr/bin/lua\n-- coalmine: collect=none\nprint(1)\n");
  EXPECT_EQ(spelled("vm"), test);
}

TEST_F(Sources, ReductionKeepsOnlyTheSettingsAndWhatTheTestNeeds) {
  use({"lua5.4"});
  const std::string settings = "-- coalmine: collect=1/8 seed=100\n";
  const std::string least = reduce_script(settings + blocks, [&](const std::string& script) -> bool {
    return contains(run(script).output, ")\n");
  });
  EXPECT_EQ(least, settings + "    print(\n          \")\")\n");
}

TEST(Reduction, ShortensListsNumbersAndLines) {
  const auto reduced = [](const std::string& script, const Words& needed) {
    return reduce_script(script, [&](const std::string& smaller) {
      return std::ranges::all_of(needed,
                                 [&](const std::string& part) -> bool { return contains(smaller, part); });
    });
  };
  EXPECT_EQ(reduced("f(a, b, c, d)\ng()\n", {"c"}), "f( c)\n");
  EXPECT_EQ(reduced("one two three four\n", {"three"}), "three\n");
  EXPECT_EQ(reduced("grow:1000\n", {"grow"}), "grow:1\n");
}

}  // namespace
}  // namespace coalmine
