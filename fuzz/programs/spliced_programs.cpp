#include "fuzz/programs/spliced_programs.h"

#include <algorithm>

#include "fuzz/grammar/dice.h"
#include "fuzz/programs/marks.h"
#include "fuzz/programs/outline.h"
#include "fuzz/programs/reducer.h"

namespace coalmine {
namespace {

// How much larger than the largest test a script may be.
constexpr std::size_t most_growth = 16 << 10;

struct Donor {
  explicit Donor(std::string script) : text(std::move(script)), outline(text) {}

  std::string text;
  Outline outline;
};

using Part = std::vector<Span> Outline::*;

class SplicedPrograms : public ProgramSource {
 public:
  SplicedPrograms(std::vector<TestFile> tests, std::string comment)
      : extension_(tests.at(0).path.extension()), comment_(std::move(comment)) {
    for (TestFile& test : tests) {
      largest_script_ = std::max(largest_script_, test.text.size() + most_growth);
      tests_.emplace_back(std::move(test.text));
    }
  }

  std::string fresh(std::uint64_t seed) override {
    dice_.seed(seed);
    const std::string& test = dice_.pick(tests_).text;
    return dice_.percent(20) ? test : changed(test);
  }

  std::string mutate(std::string_view input, std::uint64_t seed) override {
    dice_.seed(~seed);
    // It often starts again: changes add up to a script that fails early, and a test that added no feature is
    // lost.
    return is_script(input) && dice_.percent(75) ? changed(std::string(input)) : fresh(seed);
  }

  std::string cross(std::string_view input, std::string_view other, std::uint64_t seed) override {
    if (!is_script(input) || !is_script(other)) return mutate(input, seed);
    dice_.seed(seed);
    const Donor script{std::string(input)};
    const std::string crossed = with_statements_of(script, Donor(std::string(other)));
    return changed(crossed.size() > largest_script_ ? script.text : crossed);
  }

  ForeignScript spell(std::string_view input, std::string_view settings) const override {
    std::string text(is_script(input) ? input : "");
    if (!comment_.empty() && !settings.empty())
      text.insert(text.starts_with("#!") ? text.find('\n') + 1 : 0, settings_line(comment_, settings));
    return {text};
  }

  std::string shrink(std::string_view input, std::string_view settings,
                     const ScriptTest& keeps) const override {
    return reduce_script(spell(input, settings).text, keeps);
  }

  std::string extension() const override { return extension_; }
  std::vector<std::string> functions() const override { return {}; }

 private:
  static bool is_script(std::string_view input) {
    return input.size() > 1 && input.ends_with('\n') && input.find('\0') == std::string_view::npos;
  }

  static std::string repeated(std::string_view text, std::size_t times) {
    std::string all;
    for (; times > 0 && all.size() <= most_growth; --times) all += text;
    return all;
  }

  // Stores grow at powers of two, give or take one.
  std::size_t near_threshold() {
    return (std::size_t{2} << dice_.below(dice_.percent(80) ? 5 : 8)) + dice_.below(3) - 1;
  }

  // Empty, if there is no such part.
  Span pick(const Donor& script, Part part) {
    const std::vector<Span>& spans = script.outline.*part;
    return spans.empty() ? Span() : dice_.pick(spans);
  }

  // One statement, or a few that follow one another.
  Span pick_statements(const Donor& script) {
    Span run = pick(script, &Outline::statements);
    for (const Span& next : script.outline.statements) {
      if (next.begin == run.end && dice_.percent(35)) run.end = next.end;
    }
    return run;
  }

  std::string with_statements_of(const Donor& script, const Donor& donor) {
    const Span place = pick(script, &Outline::statements);
    const std::size_t at = dice_.percent(30) ? place.begin : place.end;
    return replaced(script.text, {at, at}, pick_statements(donor).of(donor.text));
  }

  // A part takes the place of one of its own sort, and a group that of one with the same brackets.
  std::string with_part_of(const Donor& script, const Donor& donor, Part part) {
    const Span old = pick(script, part);
    const std::string_view taken = pick(donor, part).of(donor.text);
    if (old.size() == 0 || taken.empty() || (part == &Outline::groups && taken[0] != script.text[old.begin]))
      return script.text;
    return replaced(script.text, old, taken);
  }

  std::string with_repeats(const Donor& script, Span span, std::string_view separator) {
    if (span.size() == 0) return script.text;
    const std::string once = std::string(span.of(script.text)) += separator;
    return replaced(script.text, {span.begin, span.begin}, repeated(once, near_threshold()));
  }

  std::string with_other_literal(const Donor& script) {
    if (const Span number = pick(script, &Outline::numbers); number.size() > 0 && dice_.percent(50))
      return replaced(script.text, number,
                      std::to_string(dice_.percent(30) ? dice_.below(3) : near_threshold()));
    const Span string = pick(script, &Outline::strings);
    if (string.size() == 0) return script.text;
    const std::string_view inside = string.inside().of(script.text);
    if (inside.starts_with('"')) return script.text;
    return replaced(script.text, string.inside(), repeated(inside, dice_.percent(25) ? 0 : near_threshold()));
  }

  std::string changed_once(const Donor& script) {
    const Donor& donor = dice_.percent(25) ? script : dice_.pick(tests_);
    const std::size_t roll = dice_.below(100);
    if (roll < 25) return with_statements_of(script, donor);
    if (roll < 31) return replaced(script.text, pick_statements(script), "");
    if (roll < 44) return with_repeats(script, pick_statements(script), "");
    if (roll < 49) return with_repeats(script, pick(script, &Outline::items), ",");
    if (roll < 62) return with_other_literal(script);
    return with_part_of(
        script, donor,
        dice_.one_of({&Outline::statements, &Outline::groups, &Outline::items, &Outline::strings,
                      &Outline::numbers, &Outline::words, &Outline::words, &Outline::words}));
  }

  std::string changed(std::string script) {
    // A change may find nothing to work on, and then it does not count.
    for (int tries = 0; tries < 12; ++tries) {
      std::string next = changed_once(Donor(script));
      if (next == script || !is_script(next) || next.size() > largest_script_) continue;
      script = std::move(next);
      if (dice_.percent(55)) break;
    }
    return script;
  }

  std::vector<Donor> tests_;
  std::string extension_, comment_;
  std::size_t largest_script_ = 0;
  Dice dice_;
};

}  // namespace

std::unique_ptr<ProgramSource> spliced_programs(std::vector<TestFile> tests, std::string comment) {
  return std::make_unique<SplicedPrograms>(std::move(tests), std::move(comment));
}

}  // namespace coalmine
