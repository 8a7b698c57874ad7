#include "fuzz/programs/survey/prober.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/grammar/generator.h"
#include "fuzz/programs/marks.h"
#include "fuzz/programs/speller.h"
#include "fuzz/programs/survey/module_words.h"
#include "system/text.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

constexpr std::size_t most_kinds = 60, most_calls_of_a_kind = 24, longest_name = 200;

bool names_class(std::string_view type) { return type.find(':') != std::string_view::npos; }

bool has_hole_for(const std::string& kind, const Node& tree) {
  return tree == hole_for(kind) ||
         std::ranges::any_of(tree.operands, [&](const Node& operand) { return has_hole_for(kind, operand); });
}

}  // namespace

Prober::Prober(Language language, const SourceOptions& options)
    : language_(std::move(language)), options_(options) {
  for (const auto& [module, variable] : language_.modules) {
    const std::size_t before = facts.functions.size();
    list_table(module, variable, 2);
    if (facts.functions.size() == before) {
      const std::string output =
          options_.run(spell_script(language_, {}, "").value_or(ForeignScript()).text).printed;
      throw UsageError(fmt::format("the module '{}' did not load, or has no functions{}{}", printable(module),
                                   output.empty() ? "" : ": ",
                                   printable(output.substr(0, output.find('\n')))));
    }
    if (language_.find("locate") == nullptr) continue;
    for (const std::string& line : marks_of({call_of("locate", string_node(module))})) {
      std::string_view mark = line;
      if (take_word(mark) == "file") std::ranges::move(words_in_module(mark), std::back_inserter(words));
    }
  }
}

std::vector<std::string> Prober::marks_of(std::vector<Node> statements) {
  std::vector<std::string> marks;
  const std::optional<ForeignScript> script = spell_script(language_, {.body = std::move(statements)}, "");
  const ScriptRun run = script ? options_.run(script->text) : ScriptRun();
  seconds_used_ += run.seconds;
  for (const std::string_view line : lines_of(run.printed)) {
    if (const std::size_t at = line.find("@@ "); at != std::string_view::npos)
      marks.emplace_back(line.substr(at + 3));
  }
  return marks;
}

FunctionFacts* Prober::find(const std::string& title) {
  const auto found = by_title_.find(title);
  return found == by_title_.end() ? nullptr : found->second;
}

std::vector<Node> Prober::samples() const {
  std::vector<Node> holes;
  holes.reserve(language_.samples.size() + facts.kinds.size());
  for (const auto& [kind, sample] : language_.samples) holes.push_back(hole_for(kind));
  for (const auto& [kind, known] : facts.kinds) holes.push_back(hole_for(kind));
  return holes;
}

Node Prober::without_holes(Node tree) const {
  for (Node& operand : tree.operands) operand = without_holes(std::move(operand));
  if (is_call_of("object", tree)) return call_of("spy", std::move(tree));
  if (!is_hole(tree)) return tree;
  const std::string kind = tree.text.substr(1);
  for (const auto& [name, sample] : language_.samples) {
    if (name == kind) return without_holes(sample);
  }
  return facts.kinds.contains(kind) ? facts.kinds.at(kind).sample : Node();
}

// Empty, if the language has none of that sort.
std::string Prober::member_spelling(const std::string& sort, const std::string& name) const {
  const auto found = language_.member_spellings.find(sort);
  if (found == language_.member_spellings.end()) return {};
  std::string text = found->second;
  const std::size_t gap = text.find("$name");
  return gap == std::string::npos ? text : text.replace(gap, 5, name);
}

// Empty for a member that is private, or whose name could not stand in a title.
std::string Prober::access_to(const std::string& sort, const std::string& name) const {
  static const std::regex fit("[A-Za-z][-\\w]*[?!=]?");
  if (name.size() > longest_name || !std::regex_match(name, fit)) return {};
  const bool is_plain = identifier_for(name) == name && std::ranges::count(language_.keywords, name) == 0;
  return member_spelling(is_plain ? sort : "quoted_" + sort, name);
}

FunctionFacts* Prober::add_function(FunctionFacts function) {
  if (function.spelling.empty() || language_.find(identifier_for(function.title)) != nullptr) return nullptr;
  language_.spellings[identifier_for(function.title)] = {Template::read(function.spelling),
                                                         function.is_statement};
  FunctionFacts& added = facts.functions.emplace_back(std::move(function));
  return by_title_[added.title] = &added;
}

void Prober::list_table(const std::string& title, const std::string& spelling, int depth) {
  const Node table{.kind = Node::Kind::name, .text = spelling};
  for (const std::string& line : marks_of({call_of("members", table, call_of("array"))})) {
    std::string_view mark = line;
    if (take_word(mark) != "member") continue;
    const std::string_view sort = take_word(mark);
    if (sort == "operator" && mark == "call") add_function({title, member_spelling("function", spelling)});
    const std::string name(mark), field = access_to("field", name);
    if (field.empty() || sort == "operator") continue;
    const std::string path = fmt::format("{}.{}", title, name);
    if (sort != "table") {
      // The language's own library may have a function of the same name.
      const bool is_taken = find(path) == nullptr && language_.find(identifier_for(path)) != nullptr;
      add_function({is_taken ? path + "#module" : path, member_spelling("function", spelling + field)});
    } else if (depth > 1) {
      list_table(path, spelling + field, depth - 1);
    }
  }
}

void Prober::list_members(const std::string& kind) {
  Node guesses = call_of("array");
  for (const std::string& word : words) guesses.operands.push_back(string_node(word));
  for (const std::string& line :
       marks_of({call_of("members", facts.kinds.at(kind).sample, std::move(guesses))})) {
    std::string_view mark = line;
    if (take_word(mark) != "member") continue;
    const std::string sort(take_word(mark)), name(mark);
    facts.kinds.at(kind).has_finalizer |= sort == "operator" && name == "gc";
    if (sort != "operator") {
      add_function({fmt::format("{}:{}", kind, name), access_to(sort, name), kind});
    } else if (const auto found = language_.operators.find(name); found != language_.operators.end()) {
      const Language::Operator& syntax = found->second;
      add_function(
          {fmt::format("{}:__{}", kind, name), syntax.text, kind, syntax.is_statement, syntax.operands});
    }
  }
}

std::string Prober::note_result(FunctionFacts& function, const std::vector<Node>& operands,
                                std::string_view type) {
  const bool is_class = names_class(type);
  // Or a function that gives functions would give new kinds without end.
  const bool is_new_function = type == "function" && function.title.find("_result:") == std::string::npos;
  if (!is_class && !is_new_function) {
    const bool is_plain = type == "nil" || std::ranges::count(samples(), hole_for(std::string(type))) > 0;
    const bool agrees = is_plain && (function.result.empty() || function.result == type);
    if (!facts.kinds.contains(function.result)) function.result = agrees ? type : "any";
    return {};
  }
  std::string kind = is_class
                         ? identifier_for(type.substr(type.find(':') + 1))
                         : identifier_for(function.title.substr(0, function.title.find('#'))) + "_result";
  kind.erase(kind.find_last_not_of('_') + 1);
  // A variable is its kind and a digit.
  if (language_.has_kind(kind) || (kind.back() >= '0' && kind.back() <= '9')) kind += "_value";
  const Node call = function.call_with(operands);
  if (!facts.kinds.contains(kind)) {
    if (facts.kinds.size() == most_kinds) return {};
    Node sample = without_holes(call);
    facts.kinds[kind] = {std::string(type.substr(0, type.find(':'))), std::move(sample)};
    list_members(kind);
  }
  // A parent may rightly behave otherwise once its child has been finalized: a database closes only then.
  function.is_unsteady |=
      facts.kinds[kind].has_finalizer && !function.receiver.empty() && function.receiver != kind;
  std::vector<Node>& calls = facts.kinds[kind].calls;
  if (!facts.kinds.contains(function.result)) function.result = kind;
  // The generator does better than a sample can, if it knows that the function gives this kind.
  const bool is_exact = std::ranges::none_of(operands, is_hole) && !operands.empty() &&
                        operands.size() == function.fewest_operands;
  if ((is_exact || function.result != kind) && !has_hole_for(kind, call) &&
      calls.size() < most_calls_of_a_kind && std::ranges::count(calls, call) == 0)
    calls.push_back(call);
  return kind;
}

// The same call, within some syntax that gets at its other results.
void Prober::note_in_variant(const FunctionFacts& function, const std::string& sort,
                             const std::vector<Node>& operands, std::string_view type) {
  const std::string title = fmt::format("{}#{}", function.title, sort);
  add_function(
      {title, member_spelling(sort, function.spelling), function.receiver, false, function.fixed_operands});
  if (FunctionFacts* variant = find(title)) note_success(*variant, operands, type);
}

std::string Prober::note_success(FunctionFacts& function, const std::vector<Node>& operands,
                                 std::string_view types) {
  if (operands.size() < function.fewest_operands) function.best_operands = operands;
  function.fewest_operands = std::min(function.fewest_operands, operands.size());
  const std::string_view first = take_word(types), second = take_word(types);
  const bool is_variant = function.title.find('#') != std::string::npos;
  if (!is_variant && names_class(second)) note_in_variant(function, "second", operands, second);
  if (!is_variant && first == "function" && !second.empty() && second != "nil") {
    note_in_variant(function, "loop", operands, first);
    return {};
  }
  return note_result(function, operands, first);
}

void Prober::probe(FunctionFacts& function, std::vector<Probe>& probes) {
  std::vector<std::string> types(probes.size());
  for (std::size_t next = 0; next < probes.size() && !function.blocks() && has_time();) {
    std::vector<Node> statements;
    for (std::size_t i = next; i < probes.size(); ++i)
      statements.push_back(call_of("probe", without_holes(function.call_with(probes[i].operands))));
    const std::size_t first = next;
    const double seconds_before = seconds_used_;
    for (const std::string& line : marks_of(std::move(statements))) {
      std::string_view mark = line;
      const std::string_view name = take_word(mark);
      if (name == "probe" && next < probes.size()) ++next;
      if (next == first) continue;
      Probe& current = probes[next - 1];
      if (name == "key" && std::ranges::count(current.keys, mark) == 0) current.keys.emplace_back(mark);
      current.ended |= name == "gave" || name == "error";
      if (name == "gave") {
        current.worked = true;
        types[next - 1] = mark;
      } else if (name == "error") {
        current.error = gist_of_error(mark);
        std::cmatch match;
        if (language_.complaint &&
            std::regex_search(mark.data(), mark.data() + mark.size(), match, *language_.complaint))
          current.blamed = std::strtoul(match.str(1).c_str(), nullptr, 10) - 1;
      }
    }
    if (next == first) break;
    if (!probes[next - 1].ended) function.seconds_lost += seconds_used_ - seconds_before;
  }
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (probes[i].worked) note_success(function, probes[i].operands, types[i]);
  }
}

}  // namespace coalmine
