// Named places in native code. Declare them at namespace scope, beside their use, so that the checked build
// can list even those that never run.
#pragma once

#include <array>
#include <cstddef>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/heap/faults.h"

namespace coalmine {

template <typename Self>
class Site {
 public:
  Site(const Site&) = delete;  // NOLINT(bugprone-crtp-constructor-accessibility): it is deleted
  Site& operator=(const Site&) = delete;

  const std::source_location& where() const { return where_; }
  std::size_t index() const { return index_; }

  // Empty in the plain build.
  static std::vector<const Self*>& all() {
    static std::vector<const Self*> sites;
    return sites;
  }

 private:
  friend Self;
  explicit Site(std::source_location where) : where_(where) {}

  void enrol(const Self* self) {
    if constexpr (checked_build) {
      index_ = all().size();
      all().push_back(self);
    }
  }

  std::source_location where_;
  std::size_t index_ = 0;
};

// A place that asks the budget for memory, and so may collect.
class ConsultSite : public Site<ConsultSite> {
 public:
  explicit ConsultSite(std::string_view name, std::source_location where = std::source_location::current())
      : Site(where), name_(name) {
    enrol(this);
  }

  std::string_view name() const { return name_; }

 private:
  std::string_view name_;
};

// A hand-written root. The checked build can skip any one, to prove that it is needed.
class RootSite : public Site<RootSite> {
 public:
  explicit RootSite(std::string_view name, std::string_view slot = {},
                    std::source_location where = std::source_location::current())
      : Site(where), name_(name), slot_(slot) {
    enrol(this);
  }

  std::string name() const { return std::string(name_) + (slot_.empty() ? "" : ".") + std::string(slot_); }

  // Asked whenever the root is about to be used.
  bool holds() const {
    if constexpr (checked_build) reached = true;
    return !checked_build || !skipped;
  }

  mutable bool skipped = false;
  mutable bool reached = false;

 private:
  std::string_view name_;
  std::string_view slot_;
};

// The sites of a frame, one for each slot: `const RootSites<2> roots{"growth", {"owner", "value"}}`.
template <std::size_t N>
class RootSites {
 public:
  RootSites(std::string_view name, const std::array<std::string_view, N>& slots,
            std::source_location where = std::source_location::current())
      : RootSites(name, slots, where, std::make_index_sequence<N>()) {}

  const RootSite& operator[](std::size_t slot) const { return sites_[slot]; }

 private:
  template <std::size_t... I>
  RootSites(std::string_view name, const std::array<std::string_view, N>& slots, std::source_location where,
            std::index_sequence<I...>)
      : sites_{RootSite(name, slots[I], where)...} {}

  std::array<RootSite, N> sites_;
};

}  // namespace coalmine
