#include "canaries/transcript.h"

#include <fmt/core.h>

#include <algorithm>

namespace coalmine {

void Transcript::add(std::string_view line) {
  if (is_cut_) return;
  constexpr std::size_t shown = 100;
  if (text_.empty()) text_.reserve(2 * shown);
  text_ += line.substr(0, shown);
  if (line.size() > shown) text_ += fmt::format("... (hash {:x})", std::hash<std::string_view>()(line));
  text_ += '\n';
}

std::optional<Transcript::Difference> Transcript::compare(const Transcript& other) const {
  const auto [in_own, in_other] = std::ranges::mismatch(text_, other.text_);
  if (in_own == text_.end() || in_other == other.text_.end()) return std::nullopt;
  const std::size_t start = std::string_view(text_.begin(), in_own).rfind('\n') + 1;
  const auto line = [&](std::string_view text) { return text.substr(start, text.find('\n', start) - start); };
  return Difference{line(text_), line(other.text_)};
}

}  // namespace coalmine
