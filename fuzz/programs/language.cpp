#include "fuzz/programs/language.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <cctype>
#include <set>
#include <utility>

#include "fuzz/programs/constructs.h"
#include "system/installation.h"
#include "system/text.h"
#include "system/text_file.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

Vocabulary bare_vocabulary() {
  const Vocabulary::Kind store{.percent_shared = 70, .passed_to_closures = true};
  Vocabulary vocabulary{.kinds = {{"object", store}, {"array", store}},
                        .roles = {"canary", "", "key", "array", "take", "getters", "get"},
                        .dropped_kinds = {"any", "string", "function"},
                        .max_nodes = 90,
                        .has_flat_top = true};
  vocabulary.kinds["text"] = {.percent_shared = 0,
                              .examples = {{.kind = Node::Kind::string, .text = "a canary"}}};
  for (const Construct& construct : constructs) {
    if (!construct.is(Construct::generated)) continue;
    const bool has_result = construct.signature.find("->") != std::string_view::npos;
    FunctionSignature signature =
        read_signature(std::string(construct.signature) + (has_result ? "" : " -> nil"));
    signature.form = construct.form;
    vocabulary.functions.push_back({signature, 0, signature.name == "getters"});
  }
  std::ranges::find(vocabulary.functions, "call", &FunctionSignature::name)->weight = 1;
  return vocabulary;
}

bool has_subject(const Node& node) {
  return node.text == "_use" || node.text == "_tour" || std::ranges::any_of(node.operands, has_subject);
}

Language read_language_file(const std::filesystem::path& path) {
  Language language{.vocabulary = bare_vocabulary()};
  language.read(read_text_file(path), path);
  language.check(path);
  return language;
}

std::set<std::filesystem::path> installed_languages() {
  return {std::filesystem::directory_iterator(installed_part("share/coalmine/languages")), {}};
}

}  // namespace

void Language::check(const std::string& file) const {
  std::vector<std::string> missing;
  if (extension.empty()) missing.emplace_back("extension");
  if (comment.empty()) missing.emplace_back("comment");
  for (const Construct& construct : constructs) {
    if (!construct.is(Construct::optional) && find(construct.name()) == nullptr)
      missing.push_back(fmt::format("spell {}", construct.name()));
  }
  if (!missing.empty()) throw UsageError(fmt::format("{}: it lacks '{}'", file, fmt::join(missing, "', '")));
}

void Language::add_module(const std::string& name) {
  std::string variable = identifier_for(name);
  // A program's own variables end in a digit.
  while (std::isdigit(variable.back()) != 0 || !names_in_use.insert(variable).second) variable += "_module";
  modules.push_back({name, variable});
}

void Language::make_way_for_modules() {
  for (Vocabulary::Entry& function : vocabulary.functions) {
    const auto spelling = spellings.find(function.name);
    if (spelling == spellings.end()) continue;
    const bool in_library = !std::exchange(spelling->second.title, {}).empty();
    function.is_reading |= in_library;
    function.weight = in_library ? 0 : std::min(function.weight, 1U);
  }
  std::erase_if(vocabulary.motifs, [](const Node& motif) { return !has_subject(motif); });
  vocabulary.subjects.clear();
}

bool Language::has_kind(std::string_view kind) const {
  static const std::set<std::string_view> built_in{
      "any",  "body",    "nil",   "pair",  "function", "object", "array", "string",    "key",
      "text", "integer", "index", "count", "length",   "bytes",  "json",  "separator", "json_lines"};
  return built_in.contains(kind) || vocabulary.kinds.contains(kind) ||
         std::ranges::count(vocabulary.functions, kind, &FunctionSignature::result) > 0;
}

const Language::Spelling* Language::find(std::string_view name) const {
  const auto found = spellings.find(std::string(name));
  return found == spellings.end() ? nullptr : &found->second;
}

std::vector<std::string> Language::titles() const {
  std::set<std::string> all;
  for (const auto& [name, spelling] : spellings)
    all.insert(spelling.title.substr(0, spelling.title.find('#')));
  all.erase("");
  return {all.begin(), all.end()};
}

std::string identifier_for(std::string_view title) {
  std::string name;
  for (const unsigned char c : title) {
    // `empty?` and `empty!` are two functions.
    if (c == '?' || c == '!' || c == '=') name += c == '?' ? "_query" : c == '!' ? "_bang" : "_set";
    name += std::isalnum(c) != 0 ? static_cast<char>(c) : '_';
  }
  return name.empty() || std::isalpha(name[0]) == 0 ? 'x' + name : name;
}

Language load_language(const std::string& name) {
  std::vector<std::string> names;
  for (const std::filesystem::path& path : installed_languages()) {
    if (path.stem() == name) return read_language_file(path);
    names.push_back(path.stem());
  }
  if (std::filesystem::exists(name)) return read_language_file(name);
  throw UsageError(
      fmt::format("'{}' is not a file, or one of the languages {}", printable(name), fmt::join(names, ", ")));
}

std::optional<Language> language_of_program(const std::filesystem::path& program) {
  const auto matches = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), program.filename().c_str(), 0) == 0;
  };
  for (const std::filesystem::path& path : installed_languages()) {
    if (Language language = read_language_file(path); std::ranges::any_of(language.programs, matches))
      return language;
  }
  return std::nullopt;
}

std::string extension_of_program(const std::filesystem::path& program) {
  const std::optional<Language> language = language_of_program(program);
  return language ? language->extension : "";
}

}  // namespace coalmine
