#include "stress/driver/secrets.h"

#include <unistd.h>

#include <algorithm>
#include <functional>

#include "stress/driver/runs/environment.h"
#include "system/text.h"

namespace coalmine::stress {
namespace {

namespace fs = std::filesystem;

// Shorter values turn up in other text by chance.
constexpr std::size_t shortest_secret = 8;
constexpr std::size_t shortest_credential = 4;

// Keys and tokens are longer than words are.
constexpr std::size_t longest_word = 20;

bool is_digit(unsigned char c) { return std::isdigit(c) != 0; }
bool is_upper(unsigned char c) { return std::isupper(c) != 0; }
bool is_alphanumeric(unsigned char c) { return std::isalnum(c) != 0; }

std::string lowered(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

// Its runs of letters and digits.
std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char c : text) is_alphanumeric(c) ? words.back().push_back(c) : void(words.emplace_back());
  return words;
}

bool names_a_credential(std::string_view name) {
  static const std::vector<std::string> endings{"auth", "cookie",     "credential", "credentials", "key",
                                                "pass", "passphrase", "passwd",     "password",    "pin",
                                                "pw",   "pwd",        "secret",     "secrets",     "token"};
  return std::ranges::any_of(words_in(lowered(name)), [](const std::string& word) {
    return std::ranges::any_of(endings, [&](const std::string& ending) { return word.ends_with(ending); });
  });
}

bool exists(std::string_view path) { return access(std::string(path).c_str(), F_OK) == 0; }

// The rest of it may have been removed, or be a pattern, or a list of more.
bool is_absolute_path(const std::string& text) {
  return text.starts_with('/') && exists(text.substr(0, text.find_first_of("/:;", 1)));
}

// A number, or a word with few capitals that may end in a number: "1", "x86", "release", "TestCase17".
bool is_readable(std::string word) {
  if (word.size() <= 5) return true;
  if (word.size() > longest_word) return false;
  word.erase(word.find_last_not_of("0123456789") + 1);
  const std::size_t capitals = std::ranges::count_if(word, is_upper);
  return std::ranges::none_of(word, is_digit) && (capitals == word.size() || capitals <= word.size() / 4);
}

bool looks_like_a_key(const std::string& word) {
  return word.size() >= longest_word && std::ranges::any_of(word, is_digit) &&
         !std::ranges::all_of(word, is_digit);
}

bool has_login(const std::string& text) { return text.find('@', text.find("://")) != std::string::npos; }

bool is_known_setting(const std::string& name) { return std::ranges::count(known_settings(), name) != 0; }

}  // namespace

Secrets::Secrets(const Settings& settings) {
  const std::string directory = fs::current_path();
  const auto consider = [&](const std::string& name, const std::string& value, bool is_users) {
    const bool is_credential = names_a_credential(name) && value.size() >= shortest_credential &&
                               value != "true" && value != "false";
    const bool is_private =
        is_users && value.size() >= shortest_secret && directory.find(value) == std::string::npos;
    const bool is_one_path = is_absolute_path(value) && value.find(':') == std::string::npos;
    if ((is_credential || is_private) && !is_one_path && !is_known_setting(name)) {
      const bool has_reference = is_users && is_spelled_by_shells(name);
      // The shell that runs a printed command has its own value of $_.
      if (name != "_") secrets_.push_back({name, value, is_credential, has_reference});
    }
  };
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    const std::size_t equals = variable.find('=');
    consider(variable.substr(0, equals), variable.substr(equals + 1), true);
  }
  for (const auto& [name, value] : settings) consider(name, value.value_or(""), false);
  std::ranges::sort(secrets_, std::greater{},
                    [](const Secret& secret) { return std::pair(secret.value.size(), secret.name); });
}

bool Secrets::are_in(std::string_view text) const {
  const std::string lower = lowered(text);
  return std::ranges::any_of(secrets_, [&](const Secret& secret) {
    const std::string value = lowered(secret.value);
    const std::size_t part = secret.is_credential ? std::min(value.size(), shortest_secret) : value.size();
    for (std::size_t start = 0; start + part <= value.size(); ++start) {
      if (lower.find(value.data() + start, 0, part) != std::string::npos) return true;
    }
    return false;
  });
}

std::vector<Secrets::Piece> Secrets::pieces_of(std::string_view word) const {
  // A file's name may well have the project's name in it, or the branch's.
  const bool is_file = exists(word);
  std::vector<Piece> pieces(1);
  while (!word.empty()) {
    const auto found = std::ranges::find_if(secrets_, [&](const Secret& secret) {
      return secret.is_users && (secret.is_credential || !is_file) && word.starts_with(secret.value);
    });
    if (found == secrets_.end()) {
      pieces.back().text += word.front();
      word.remove_prefix(1);
    } else {
      pieces.back().name = found->name;
      pieces.emplace_back();
      word.remove_prefix(found->value.size());
    }
  }
  return pieces;
}

std::string Secrets::quoted(std::string_view word) const {
  std::string text;
  for (const Piece& piece : pieces_of(word)) {
    if (!piece.text.empty() || word.empty()) text += shell_command({piece.text});
    if (!piece.name.empty()) text += "\"$" + piece.name + '"';
  }
  return text;
}

bool Secrets::allow_argument(const std::string& word) const {
  if (exists(word)) return true;
  return std::ranges::none_of(pieces_of(word), [&](const Piece& piece) {
    return are_in(piece.text) || has_login(piece.text) ||
           (!is_absolute_path(word) && std::ranges::any_of(words_in(piece.text), looks_like_a_key));
  });
}

bool Secrets::allow_setting(const std::string& name, const std::string& value) const {
  const std::vector<Piece> pieces = pieces_of(value);
  const bool is_copy = pieces.size() == 2 && pieces[0].text.empty() && pieces[1].text.empty();
  if (is_copy || value.empty()) return true;
  if (!allow_argument(value)) return false;
  if (is_known_setting(name) || is_absolute_path(value)) return true;
  return !names_a_credential(name) && std::ranges::all_of(pieces, [](const Piece& piece) {
    return std::ranges::all_of(words_in(piece.text), is_readable);
  });
}

std::vector<std::string> Secrets::hidden_in(std::vector<std::string> words) const {
  for (std::string& word : words) {
    std::string shown;
    for (const Piece& piece : pieces_of(word))
      shown += piece.name.empty() ? piece.text : piece.text + '$' + piece.name;
    word = allow_argument(word) ? shown : "...";
  }
  return words;
}

}  // namespace coalmine::stress
