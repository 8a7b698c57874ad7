// A language as its file describes it: a vocabulary for the generator, and how each word of it is spelled.
// docs/languages.md gives the format.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <regex>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "fuzz/grammar/vocabulary.h"
#include "fuzz/programs/template.h"

namespace coalmine {

struct Language {
  struct Spelling {
    Template text;
    bool is_statement = false;
    bool is_unsteady = false;  // what a program prints after it may differ between correct runs
    std::string title;         // of a library's function, as its users know it. Empty for any other.
  };

  // Code that a script begins with, if it or another helper of the script has this name in it.
  struct Helper {
    std::string name;
    Template code;
  };

  // Syntax that a module's value may have given a meaning to.
  struct Operator {
    std::size_t operands;  // beside the value, or SIZE_MAX if it takes any number
    std::string text;
    bool is_statement;
  };

  struct Module {
    std::string name;
    std::string variable;  // in which a script holds it
  };

  // Adds what the text declares. `file` is for messages. Throws UsageError.
  void read(std::string_view text, const std::string& file);
  // Throws UsageError if something that every program needs is missing.
  void check(const std::string& file) const;
  // Its variable hides nothing that a script may need.
  void add_module(const std::string& name);
  // Leaves the library out, and the motifs that have no subject, so that modules can take their place.
  void make_way_for_modules();

  const Spelling* find(std::string_view name) const;
  bool has_kind(std::string_view kind) const;
  std::vector<std::string> titles() const;

  std::string extension;
  std::string comment;
  bool has_decimal_escapes = false;   // a byte in a string is \DDD, and not \xHH
  std::vector<std::string> programs;  // patterns for the names of its runtimes
  std::vector<std::string> keywords;
  std::set<std::string> names_in_use;  // by any of its texts
  std::vector<Module> modules;
  std::unordered_map<std::string, Spelling> spellings;  // by the name that a tree calls
  std::vector<Helper> helpers;                          // each after those that it needs
  Vocabulary vocabulary;

  // For the survey of a module.
  std::optional<std::regex> complaint;                // finds the number of the operand that an error blames
  std::vector<std::pair<std::string, Node>> samples;  // a kind, and a value of it
  std::map<std::string, Operator, std::less<>> operators;
  std::map<std::string, std::string, std::less<>> member_spellings;  // `$name` is still in them
};

// The name by which a tree calls the function with this title.
std::string identifier_for(std::string_view title);

// Takes the name of a language that is installed, or a path. Throws UsageError.
Language load_language(const std::string& name);
// The installed language that claims a runtime by this name, if one does.
std::optional<Language> language_of_program(const std::filesystem::path& program);

// Of that language's scripts, or else empty.
std::string extension_of_program(const std::filesystem::path& program);

}  // namespace coalmine
