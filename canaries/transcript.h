// What a run printed and how it ended, a line each, for as long as that must not depend on the run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace coalmine {

class Transcript {
 public:
  struct Difference {
    std::string_view own;
    std::string_view other;
  };

  void add(std::string_view line);
  // Nothing more is added.
  void cut() { is_cut_ = true; }

  bool is_cut() const { return is_cut_; }
  bool empty() const { return text_.empty(); }

  // The first lines that differ. Either may have been cut short, so only what both have must agree.
  std::optional<Difference> compare(const Transcript& other) const;

 private:
  std::string text_;
  bool is_cut_ = false;
};

}  // namespace coalmine
