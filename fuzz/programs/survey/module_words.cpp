#include "fuzz/programs/survey/module_words.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>

#include "fuzz/programs/outline.h"
#include "fuzz/programs/test_files.h"
#include "system/elf_file.h"
#include "system/files.h"

namespace coalmine {
namespace {

constexpr std::size_t most_words = 400;

std::vector<std::string> constants_in(std::string_view object) {
  std::vector<std::string> strings;
  const ElfFile file(object);
  for (const Elf64_Shdr& section : file.sections()) {
    if (section.sh_type != SHT_PROGBITS ||
        (section.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) != SHF_ALLOC)
      continue;
    for (std::string_view rest = file.contents_of(section); !rest.empty();) {
      strings.emplace_back(rest.substr(0, rest.find('\0')));
      rest.remove_prefix(std::min(strings.back().size() + 1, rest.size()));
    }
  }
  return strings;
}

bool is_word(const std::string& text) {
  return text.size() >= 2 && text.size() <= 32 && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
         std::ranges::all_of(text,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; });
}

}  // namespace

std::vector<std::string> words_in_module(const std::filesystem::path& file) {
  if (std::error_code error; !is_regular_file(file, error)) return {};
  const std::string bytes = read_file(file);
  const bool is_object = bytes.starts_with(ELFMAG);
  std::vector<std::string> words = is_object ? constants_in(bytes) : strings_in(bytes);
  if (!is_object) {
    for (const Span& word : Outline(bytes).words) words.emplace_back(word.of(bytes));
  }
  std::set<std::string> seen;
  std::erase_if(words, [&](const std::string& word) { return !is_word(word) || !seen.insert(word).second; });
  words.resize(std::min(words.size(), most_words));
  return words;
}

}  // namespace coalmine
