#include "findings/schedule.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "system/numbers.h"
#include "system/text.h"

namespace coalmine {
namespace {

constexpr std::array<std::string_view, 6> kind_names{"none", "every", "novel", "random", "at", "refuse"};

// Fmt would bring locales into the agent, which every process under stress has to load.
std::string in_quotes(std::string_view text) { return '\'' + std::string(text) + '\''; }

std::uint64_t read_number(std::string_view text, std::string_view meaning) {
  if (const auto number = number_from<std::uint64_t>(text)) return *number;
  throw std::invalid_argument("the " + std::string(meaning) + " must be a whole number, not " +
                              in_quotes(text));
}

}  // namespace

Schedule::Schedule(Kind kind, std::uint64_t number, std::string site)
    : kind_(kind), number_(number), site_(std::move(site)), site_id_(site_id(site_)) {}

Schedule Schedule::parse(std::string_view text) {
  text = trimmed(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \t:"));
  const std::string_view rest =
      trimmed(text.substr(std::min(text.find_first_not_of(" \t:", word.size()), text.size())));
  const auto* const name = std::find(kind_names.begin(), kind_names.end(), word);
  const auto kind = static_cast<Kind>(name - kind_names.begin());
  if (name == kind_names.end() || (kind < Kind::random && !rest.empty())) {
    throw std::invalid_argument("unknown schedule " + in_quotes(text) +
                                "; use none, every, novel, random SEED, at SITE:HIT or refuse SITE:HIT");
  }
  if (kind < Kind::random) return Schedule(kind);
  if (kind == Kind::random) return Schedule(kind, read_number(rest, "seed"));

  const std::size_t colon = rest.rfind(':');
  if (colon == std::string_view::npos) {
    throw std::invalid_argument(in_quotes(word) + " needs SITE:HIT, as in " +
                                in_quotes(std::string(word) + " property-growth:1"));
  }
  const std::uint64_t hit = read_number(trimmed(rest.substr(colon + 1)), "hit");
  if (hit == 0) throw std::invalid_argument("hits count from 1");
  return Schedule(kind, hit, std::string(trimmed(rest.substr(0, colon))));
}

std::string Schedule::text() const {
  std::string name(kind_names.at(static_cast<std::size_t>(kind_)));
  if (aims_at_one_consult()) return name + ' ' + site_ + ':' + std::to_string(number_);
  return kind_ == Kind::random ? name + ' ' + std::to_string(number_) : name;
}

std::uint64_t Schedule::site_id(std::string_view name) { return XXH3_64bits(name.data(), name.size()); }

Injection Schedule::decide(std::uint64_t site, std::uint64_t hit) const {
  switch (kind_) {
    case Kind::none: return Injection::none;
    case Kind::every: return Injection::both;
    case Kind::novel: return is_novel(hit) ? Injection::both : Injection::none;
    case Kind::at: return site == site_id_ && hit == number_ ? Injection::both : Injection::none;
    case Kind::refuse: return site == site_id_ && hit == number_ ? Injection::refusal : Injection::none;
    case Kind::random: break;
  }
  // Refusals are rare because most of them end the run.
  const std::array<std::uint64_t, 2> consult{site, hit};
  const std::uint64_t roll = XXH3_64bits_withSeed(consult.data(), sizeof consult, number_) % 64;
  if (roll == 0) return Injection::refusal;
  if (roll <= 12) return Injection::young;
  return roll <= 24 ? Injection::full : Injection::none;
}

}  // namespace coalmine
