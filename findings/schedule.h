// Which consults get a collection. A decision depends only on the site and on how often that site has been
// hit, never on time, addresses or the order of other sites, so a run replays.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace coalmine {

enum class Injection {
  none,
  young,
  full,
  both,  // young, then full: only the first can expose a missing write barrier
  refusal,
};

class Schedule {
 public:
  enum class Kind {
    none,
    every,
    novel,   // a site's first four hits, then hits 8, 16, 32 and so on
    random,  // a seeded mix of everything that can be injected
    at,      // one hit of one site
    refuse,  // the same, with a refusal
  };

  Schedule() = default;
  explicit Schedule(Kind kind, std::uint64_t number = 0, std::string site = {});

  // Reads `none`, `every`, `novel`, `random SEED`, `at SITE:HIT` or `refuse SITE:HIT`. A colon may stand
  // for the space. Throws std::invalid_argument with the cause.
  static Schedule parse(std::string_view text);
  std::string text() const;

  // The number under which `decide` knows the site with this name.
  static std::uint64_t site_id(std::string_view name);

  // Hits count from 1.
  // The usual tests for a power of two compile to a slow count of bits.
  static bool is_novel(std::uint64_t hit) { return hit <= 4 || hit >> std::countr_zero(hit) == 1; }
  Injection decide(std::uint64_t site, std::uint64_t hit) const;

  Kind kind() const { return kind_; }
  bool aims_at_one_consult() const { return kind_ == Kind::at || kind_ == Kind::refuse; }

 private:
  Kind kind_ = Kind::every;
  std::uint64_t number_ = 0;  // the seed or the hit
  std::string site_;
  std::uint64_t site_id_ = 0;
};

}  // namespace coalmine
