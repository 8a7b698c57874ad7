#include "fuzz/foreign/trial_settings.h"

#include <fmt/format.h>

#include <random>
#include <stdexcept>

#include "fuzz/programs/marks.h"
#include "system/numbers.h"
#include "system/text.h"
#include "system/text_file.h"

namespace coalmine {
namespace {

using stress::Aim;
using stress::Collecting;

bool has_letters(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return std::isalnum(c) != 0; });
}

template <typename Number>
bool read_number(std::string_view word, std::string_view prefix, Number& number) {
  const auto read = word.starts_with(prefix) ? number_from<Number>(word.substr(prefix.size())) : std::nullopt;
  number = read.value_or(number);
  return read.has_value();
}

bool read_word(std::string_view word, TrialSettings& settings) {
  const auto sets = [&](std::string_view wanted, auto& setting, auto value) {
    if (word == wanted) setting = value;
    return word == wanted;
  };
  if (read_number(word, "collect=1/", settings.one_in)) {
    settings.collecting = Collecting::sometimes;
    return settings.one_in > 0;
  }
  if (read_number(word, "refuse=1/", settings.refuses_one_in)) return settings.refuses_one_in > 0;
  if (read_number(word, "ceiling=+", settings.ceiling.room)) {
    settings.ceiling.refusals = std::max(settings.ceiling.refusals, 1U);
    return true;
  }
  return sets("collect=none", settings.collecting, Collecting::never) ||
         sets("collect=young", settings.collecting, Collecting::young) ||
         sets("collect=every", settings.collecting, Collecting::always) ||
         sets("collect=each", settings.each, Aim::Kind::collection) ||
         sets("refuse=each", settings.each, Aim::Kind::refusal) ||
         sets("guard=none", settings.guards, false) || sets("exit=0", settings.must_pass, true) ||
         read_number(word, "seed=", settings.seed) || read_number(word, "after=", settings.ceiling.after) ||
         read_number(word, "refusals=", settings.ceiling.refusals) ||
         read_number(word, "bytes=", settings.bytes);
}

}  // namespace

TrialSettings TrialSettings::parse(std::string_view text) {
  TrialSettings settings;
  for (const std::string& word : words_of(text)) {
    // The end of a comment has no letters.
    if (has_letters(word) && !read_word(word, settings))
      throw std::invalid_argument(fmt::format("'{}' is not a setting", word));
  }
  return settings;
}

std::string TrialSettings::text() const {
  std::string words = collecting == Collecting::never    ? "collect=none"
                      : collecting == Collecting::young  ? "collect=young"
                      : collecting == Collecting::always ? "collect=every"
                                                         : fmt::format("collect=1/{}", one_in);
  if (refuses_one_in > 0) words += fmt::format(" refuse=1/{}", refuses_one_in);
  if (collecting == Collecting::sometimes || refuses_one_in > 0) words += fmt::format(" seed={}", seed);
  if (each == Aim::Kind::collection)
    words = words == "collect=none" ? "collect=each" : words + " collect=each";
  if (ceiling.refusals > 0)
    words += fmt::format(" ceiling=+{} after={} refusals={}", ceiling.room, ceiling.after, ceiling.refusals);
  if (bytes > 0) words += fmt::format(" bytes={}", bytes);
  if (each == Aim::Kind::refusal) words += " refuse=each";
  if (!guards) words += " guard=none";
  if (must_pass) words += " exit=0";
  return words;
}

std::optional<SettingsLine> settings_line_in(std::string_view script) {
  for (std::size_t at = 0; (at = script.find(settings_label, at)) != std::string_view::npos; ++at) {
    const std::size_t start = script.find_last_of("\r\n", at) + 1;
    const std::string_view rest = script.substr(at + settings_label.size());
    const std::string_view text = rest.substr(0, rest.find_first_of("\r\n"));
    if (!has_letters(script.substr(start, at - start)) && text.find('=') != std::string_view::npos)
      return SettingsLine{static_cast<int>(lines_of(script.substr(0, at + 1)).size()), text};
  }
  return std::nullopt;
}

std::string with_settings(std::string script, const TrialSettings& settings) {
  const std::optional<SettingsLine> line = settings_line_in(script);
  if (!line) return script;
  // The end of a comment stays.
  const std::size_t last_word = line->text.rfind('=');
  const std::size_t length = std::min(line->text.find_first_of(" \t", last_word), line->text.size());
  return script.replace(line->text.data() - script.data(), length, ' ' + settings.text());
}

TrialSettings random_settings(std::uint64_t seed, std::uint64_t lowest_ceiling, Pressure pressure) {
  const bool is_light = pressure == Pressure::light;
  std::minstd_rand dice(seed * 0x9e3779b97f4a7c15 >> 33);
  const auto percent = [&](unsigned chance) { return dice() % 100 < chance; };
  // Each length in bits is as likely as any other.
  const auto of_bits = [&](unsigned least, unsigned most) {
    const std::uint64_t bound = std::uint64_t{1} << (least + dice() % (most - least + 1));
    return static_cast<std::uint32_t>(dice() % bound);
  };

  // Without guards, a stale use still meets an overwritten block.
  TrialSettings settings{.collecting = Collecting::sometimes,
                         .one_in = is_light ? 16U << dice() % 2 : 8U << dice() % 3,
                         .seed = dice() % 100'000,
                         .guards = percent(is_light ? 12 : 75)};
  if (percent(pressure == Pressure::heaviest ? 50 : 4))
    settings.collecting = percent(75) ? Collecting::always : Collecting::young;
  if (lowest_ceiling > 0) {
    // A language's ballast takes up what the compiler leaves of an ample ceiling. A test has none.
    const bool is_ample = pressure != Pressure::heaviest && percent(85);
    if (percent(90))
      settings.bytes = lowest_ceiling + (is_ample ? (96 << 10) + of_bits(15, 15) : of_bits(10, 20));
    // An injected collection would hide a refusal that comes without one.
    if (percent(40)) settings.collecting = Collecting::never;
  } else if (percent(50)) {
    settings.ceiling = {.refusals = percent(70) ? 1 : 2 + of_bits(1, 4),
                        .after = (is_light ? 8 : 0) + of_bits(3, 7),
                        .room = of_bits(5, 12)};
    if (percent(25)) settings.collecting = Collecting::never;
  } else if (pressure == Pressure::heavy && percent(60)) {
    // A ceiling seldom falls on a module's own request, and least of all on one that frees memory first.
    settings.refuses_one_in = 3U << dice() % 3;
  }
  return settings;
}

}  // namespace coalmine
