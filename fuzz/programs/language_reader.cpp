#include <fmt/format.h>

#include <iterator>
#include <set>
#include <utility>

#include "fuzz/programs/constructs.h"
#include "fuzz/programs/language.h"
#include "fuzz/programs/language_entries.h"
#include "fuzz/programs/outline.h"
#include "system/numbers.h"
#include "system/text.h"
#include "system/text_file.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

constexpr std::string_view member_names[] = {"field",        "function",      "method",
                                             "own_function", "second",        "loop",
                                             "quoted_field", "quoted_method", "quoted_own_function"};

class LanguageReader {
 public:
  explicit LanguageReader(Language& language) : language_(language), vocabulary_(language.vocabulary) {}

  void read(std::string_view text) {
    const std::vector<LanguageEntry> entries = entries_of(text);
    if (entries.empty() || entries[0].keyword != "language")
      throw MistakeAt{entries.empty() ? 1 : entries[0].line, "a language file begins with 'language 1'"};
    // Trees come last, so that they may call what is declared below them.
    for (const bool trees : {false, true}) {
      for (const LanguageEntry& entry : entries) {
        try {
          trees ? read_trees(entry) : declare(entry);
        } catch (const UsageError& error) {
          throw MistakeAt{entry.line, error.what()};
        }
      }
    }
    for (const LanguageEntry& entry : entries) note_words(entry);
  }

 private:
  // Those that can stand in a script.
  void note_words(const LanguageEntry& entry) {
    if (entry.keyword == "module" || entry.keyword == "kind" || entry.keyword == "motif") return;
    const std::string& code = entry.text.empty() ? entry.head : entry.text;
    for (const Span& word : Outline(code).words) language_.names_in_use.emplace(word.of(code));
  }

  static std::string value_of(const LanguageEntry& entry) {
    if (entry.head.empty() == entry.text.empty())
      throw UsageError(fmt::format("write '{}: VALUE'", entry.keyword));
    return entry.head + entry.text;
  }

  static const std::string& text_of(const LanguageEntry& entry) {
    if (entry.text.empty()) throw UsageError("a colon, a space and some text must follow");
    return entry.text;
  }

  static unsigned number_after(const std::vector<std::string>& words, std::size_t& at, unsigned most) {
    const auto number = number_from<unsigned>(++at < words.size() ? words[at] : "");
    if (!number || *number > most)
      throw UsageError(fmt::format("'{}' takes a whole number up to {}", words[at - 1], most));
    return *number;
  }

  void declare(const LanguageEntry& entry) {
    const std::string& keyword = entry.keyword;
    if (keyword == "language") {
      if (value_of(entry) != "1") throw UsageError("this Coalmine reads only 'language 1'");
    } else if (keyword == "extension") {
      language_.extension = (value_of(entry).starts_with('.') ? "" : ".") + value_of(entry);
      if (language_.extension.find_first_of("/ \n") != std::string::npos)
        throw UsageError("that is no extension");
    } else if (keyword == "comment") {
      language_.comment = value_of(entry);
    } else if (keyword == "escapes") {
      language_.has_decimal_escapes = value_of(entry) == "decimal";
      if (!language_.has_decimal_escapes && value_of(entry) != "hexadecimal")
        throw UsageError("write 'escapes: decimal' or 'escapes: hexadecimal'");
    } else if (keyword == "programs") {
      language_.programs = words_of(value_of(entry));
    } else if (keyword == "module") {
      language_.add_module(value_of(entry));
    } else if (keyword == "keywords") {
      language_.keywords = words_of(value_of(entry));
    } else if (keyword == "complaint") {
      read_complaint(value_of(entry));
    } else if (keyword == "spell") {
      spell(entry);
    } else if (keyword == "helper") {
      if (entry.head.empty()) throw UsageError("a helper needs a name");
      language_.helpers.push_back({entry.head, Template::read(text_of(entry))});
    } else if (keyword == "expression" || keyword == "statement" || keyword == "library") {
      add_function(entry);
    } else if (keyword == "operator") {
      const std::vector<std::string> words = words_of(entry.head);
      if (words.empty() || words.size() > 2 || (words.size() == 2 && words[1] != "statement"))
        throw UsageError("write 'operator NAME: TEXT' or 'operator NAME statement: TEXT'");
      const std::size_t numbered = std::max<std::size_t>(Template::read(text_of(entry)).numbered, 1);
      language_.operators[words[0]] = {entry.text.find("$*") == std::string::npos ? numbered - 1 : SIZE_MAX,
                                       entry.text, words.size() == 2};
    } else if (keyword == "kind") {
      describe_kind(entry);
    } else if (keyword != "motif" && keyword != "sample") {
      throw UsageError(fmt::format("unknown keyword '{}'", printable(keyword.substr(0, 40))));
    }
  }

  void read_complaint(const std::string& pattern) {
    try {
      language_.complaint.emplace(pattern);
    } catch (const std::regex_error& error) {
      throw UsageError(fmt::format("not a regular expression: {}", error.what()));
    }
    if (language_.complaint->mark_count() != 1)
      throw UsageError("the pattern needs one group, for the number");
  }

  // The signature, and the words after it.
  static std::pair<FunctionSignature, std::vector<std::string>> signature_in(std::string_view head) {
    const std::size_t close = head.rfind(')');
    if (close == std::string_view::npos)
      throw UsageError(fmt::format("'{}' is not of the form 'name(kind, ...) -> kind'", printable(head)));
    std::string_view rest = trimmed(head.substr(close + 1));
    const bool has_result = rest.starts_with("->");
    std::vector<std::string> words = words_of(rest.substr(has_result ? 2 : 0));
    if (!has_result) words.insert(words.begin(), "nil");
    if (words.empty()) throw UsageError("a kind must follow '->'");
    std::string text = fmt::format("{} -> {}", head.substr(0, close + 1), words[0]);
    std::ranges::replace(text, '\t', ' ');
    return {read_signature(text), {words.begin() + 1, words.end()}};
  }

  void add_spelling(const FunctionSignature& signature, Language::Spelling spelling) {
    if (spelling.text.numbered > signature.max_operands()) {
      throw UsageError(fmt::format("there is no operand {} in '{}'", spelling.text.numbered, signature.text));
    }
    if (!language_.spellings.emplace(signature.name, std::move(spelling)).second)
      throw UsageError(fmt::format("'{}' is given twice", signature.name));
  }

  void spell(const LanguageEntry& entry) {
    if (std::ranges::count(member_names, entry.head) > 0) {
      Template::read(text_of(entry));
      language_.member_spellings[entry.head] = entry.text;
      return;
    }
    for (const Construct& construct : constructs) {
      if (construct.name() != entry.head) continue;
      return add_spelling(signature_in(construct.signature).first,
                          {Template::read(text_of(entry)), construct.is(Construct::statement)});
    }
    throw UsageError(
        fmt::format("'{}' is not something to spell: for a function of your own, write "
                    "'expression', 'statement' or 'library'",
                    printable(entry.head)));
  }

  void add_function(const LanguageEntry& entry) {
    auto [signature, words] = signature_in(entry.head);
    const bool in_library = entry.keyword == "library";
    const std::string title = std::exchange(signature.name, identifier_for(signature.name));
    if (std::ranges::any_of(constructs, [&](const Construct& c) { return c.name() == title; }))
      throw UsageError(
          fmt::format("'{0}' is Coalmine's own name: write 'spell {0}', or choose another", title));
    const std::string text =
        in_library && entry.text.empty() ? Template::escaped(title) + "($*)" : text_of(entry);
    Language::Spelling spelling{Template::read(text), entry.keyword == "statement", false,
                                in_library ? title : ""};
    unsigned weight = in_library ? 1 : 0;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i] == "weight") {
        weight = number_after(words, i, 1000);
      } else if (words[i] == "unsteady") {
        spelling.is_unsteady = true;
      } else if (words[i] == "statement") {
        spelling.is_statement = true;
      } else {
        throw UsageError(
            fmt::format("'{}' is not 'weight N', 'unsteady' or 'statement'", printable(words[i])));
      }
    }
    add_spelling(signature, std::move(spelling));
    // What has no weight is only for motifs and examples.
    vocabulary_.functions.push_back({signature, weight, weight == 0});
  }

  void describe_kind(const LanguageEntry& entry) {
    const std::vector<std::string> words = words_of(entry.head);
    if (words.empty() || identifier_for(words[0]) != words[0])
      throw UsageError("a kind needs a name, of letters, digits and underscores");
    Vocabulary::Kind& kind = vocabulary_.kinds[words[0]];
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (words[i] == "shared") {
        kind.percent_shared = number_after(words, i, 100);
      } else if (words[i] == "examples") {
        kind.percent_examples = number_after(words, i, 100);
      } else if (words[i] == "omitted") {
        kind.percent_omitted = number_after(words, i, 100);
      } else if (words[i] == "subject") {
        kind.passed_to_closures = true;
        vocabulary_.subjects.push_back(words[0]);
        vocabulary_.dropped_kinds.push_back(words[0]);
      } else {
        throw UsageError(fmt::format("'{}' is not 'shared N', 'examples N', 'omitted N' or 'subject'",
                                     printable(words[i])));
      }
    }
  }

  void check_kinds(std::string_view kinds) const {
    for (std::size_t start = 0; start <= kinds.size();) {
      const std::string_view kind = first_of(kinds.substr(start));
      if (!language_.has_kind(kind))
        throw UsageError(fmt::format("nothing makes the kind '{}'", printable(kind)));
      start += kind.size() + 1;
    }
  }

  // Trees are read as a scenario, whose first line is its header.
  static int line_in_file(const LanguageEntry& entry, int line) {
    return entry.text_lines[std::clamp<std::ptrdiff_t>(line - 2, 0, std::ssize(entry.text_lines) - 1)];
  }

  void check_tree(const Node& node, const LanguageEntry& entry) const {
    const auto fail = [&](const std::string& cause) {
      throw MistakeAt{line_in_file(entry, node.line), cause};
    };
    static const std::set<std::string_view> about_subject{"_subject", "_new",  "_use",
                                                          "_child",   "_drop", "_tour"};
    if (node.kind == Node::Kind::name && node.text.starts_with('_') && !about_subject.contains(node.text) &&
        !language_.has_kind(std::string_view(node.text).substr(1)))
      fail(fmt::format("nothing makes the kind '{}'", node.text.substr(1)));
    if (node.kind == Node::Kind::call) {
      const auto found = std::ranges::find(vocabulary_.functions, node.text, &FunctionSignature::name);
      if (found == vocabulary_.functions.end()) fail(fmt::format("unknown function '{}'", node.text));
      if (node.operands.size() < found->min_operands() || node.operands.size() > found->max_operands())
        fail(fmt::format("the wrong number of operands for '{}'", found->text));
    }
    for (const Node& operand : node.operands) check_tree(operand, entry);
  }

  std::vector<Node> trees_of(const LanguageEntry& entry) const {
    Scenario scenario;
    // The `nil` ends the header.
    if (const auto error = try_read_scenario("coalmine 1\nnil;" + entry.text, scenario))
      throw MistakeAt{line_in_file(entry, error->line), error->what()};
    scenario.body.erase(scenario.body.begin());
    for (const Node& node : scenario.body) check_tree(node, entry);
    return std::move(scenario.body);
  }

  void read_trees(const LanguageEntry& entry) {
    const auto append = [&](std::vector<Node>& nodes) {
      std::ranges::move(trees_of(entry), std::back_inserter(nodes));
    };
    if (entry.keyword == "motif") {
      text_of(entry);
      const std::vector<std::string> words = words_of(entry.head);
      if (!words.empty() && (words.size() > 2 || words[0] != "weight"))
        throw UsageError("write 'motif:' or 'motif weight N:'");
      std::size_t at = 0;
      for (unsigned left = words.empty() ? 1 : number_after(words, at, 100); left > 0; --left)
        append(vocabulary_.motifs);
    } else if (entry.keyword == "kind") {
      append(vocabulary_.kinds[words_of(entry.head)[0]].examples);
    } else if (entry.keyword == "sample") {
      check_kinds(entry.head);
      for (Node& node : trees_of(entry)) language_.samples.emplace_back(entry.head, std::move(node));
    } else if (entry.keyword == "expression" || entry.keyword == "statement" || entry.keyword == "library") {
      for (const Operand& operand : signature_in(entry.head).first.operands) check_kinds(operand.kinds);
    }
  }

  Language& language_;
  Vocabulary& vocabulary_;
};

}  // namespace

void Language::read(std::string_view text, const std::string& file) {
  try {
    LanguageReader(*this).read(text);
  } catch (const MistakeAt& mistake) {
    throw UsageError(fmt::format("{}:{}: {}", file, mistake.line, mistake.cause));
  }
}

}  // namespace coalmine
