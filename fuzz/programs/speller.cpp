#include "fuzz/programs/speller.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <span>

#include "fuzz/grammar/generator.h"
#include "fuzz/programs/marks.h"
#include "fuzz/programs/outline.h"

namespace coalmine {
namespace {

using Gap = Template::Gap;
using Nodes = std::span<const Node>;

// Lines are known only once the helpers are, so these stand in the text until then. Strings escape them.
constexpr char line_number = '\1';
constexpr char canary_in_flight = '\2';

constexpr std::uint64_t default_fuel = 3000;
constexpr std::int64_t max_parameters = 8;

// Not those in strings, nor the names of members.
void add_names_in(std::string_view code, std::set<std::string, std::less<>>& names) {
  for (std::size_t at = 0, end = 0; at < code.size(); at = end) {
    end = at + 1;
    if (code[at] == '"' || code[at] == '\'') {
      while (end < code.size() && code[end] != code[at] && code[end] != '\n')
        end += code[end] == '\\' ? 2 : 1;
      ++end;
    } else if (is_in_word(code[at])) {
      while (end < code.size() && is_in_word(code[end])) ++end;
      const std::string_view name = code.substr(at, end - at);
      if ((at == 0 || (code[at - 1] != '.' && code[at - 1] != ':')) && !names.contains(name))
        names.emplace(name);
    }
  }
}

std::int64_t parameters_read_by(Nodes nodes) {
  std::int64_t count = 0;
  for (const Node& node : nodes) {
    if (is_call_of("arg", node) && !node.operands.empty())
      count = std::max(count, std::min(node.operands[0].number, max_parameters - 1) + 1);
    if (!is_call_of("fn", node)) count = std::max(count, parameters_read_by(node.operands));
  }
  return count;
}

// Nothing unless the runtime has a ceiling of its own. That is random, so its low bits serve as dice.
std::optional<std::int64_t> ballast_to_release(std::string_view settings) {
  constexpr std::string_view label = "bytes=";
  const std::size_t at = settings.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  std::int64_t bytes = 0;
  std::from_chars(settings.begin() + at + label.size(), settings.end(), bytes);
  return 8 + bytes / 8 % (4 << bytes % 8);
}

class Speller {
 public:
  Speller(const Language& language, std::uint64_t fuel) : language_(language), fuel_(fuel) {}

  std::optional<ForeignScript> script(Nodes statements, std::string_view settings) {
    std::string body;
    if (!settings.empty()) body = settings_line(language_.comment, settings);
    for (const Node& node : statements) {
      if (const std::string line = statement(node); !line.empty()) (body += line) += '\n';
    }

    std::string set_up;
    for (const Language::Module& module : language_.modules)
      set_up += construct("require", {{string_node(module.name)}}, module.variable) + '\n';
    if (language_.find("declare") != nullptr && !variables_.empty())
      set_up += construct("declare", {}, fmt::format("{}", fmt::join(variables_, ", "))) + '\n';
    // Or the compiler would need more memory than the program, and get nearly every refusal.
    if (const auto pieces = ballast_to_release(settings); pieces && language_.find("ballast") != nullptr)
      set_up += construct("ballast", {{integer_node(*pieces)}}) + '\n';
    std::string text = set_up + body;
    std::set<std::string, std::less<>> names;
    add_names_in(text, names);
    for (std::size_t i = language_.helpers.size(); i-- > 0;) {
      const Language::Helper& helper = language_.helpers[i];
      if (!names.contains(helper.name)) continue;
      const std::string code = filled(helper.code, {}) + '\n';
      add_names_in(code, names);
      text.insert(0, code);
    }
    return failed_ ? std::nullopt : std::optional(with_lines(text));
  }

 private:
  static ForeignScript with_lines(std::string_view text) {
    ForeignScript script;
    script.text.reserve(text.size() + 64);
    int line = 1;
    for (const char c : text) {
      if (c == line_number) {
        script.text += std::to_string(line);
      } else if (c != canary_in_flight) {
        script.text += c;
      } else if (script.canary_lines.empty() || script.canary_lines.back() != line) {
        script.canary_lines.push_back(line);
      }
      line += c == '\n' ? 1 : 0;
    }
    return script;
  }

  std::string fail() {
    failed_ = true;
    return {};
  }

  std::string quoted(std::string_view bytes) const {
    std::string text = "\"";
    for (const char c : bytes) {
      if (c == '\n') {
        text += "\\n";
      } else if (c < ' ' || c > '~' || c == '$' || c == '#' || c == '@') {
        // Some languages expand the last three.
        const auto byte = static_cast<unsigned char>(c);
        text += language_.has_decimal_escapes ? fmt::format("\\{:03}", byte) : fmt::format("\\x{:02x}", byte);
      } else {
        text.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
      }
    }
    return text + '"';
  }

  std::string construct(std::string_view name, Nodes operands, std::string_view gap_name = {}) {
    const Language::Spelling* spelling = language_.find(name);
    return spelling == nullptr ? fail() : filled(spelling->text, operands, gap_name);
  }

  // For the constructs that take text which is spelled already. One that the language lacks adds nothing.
  std::string around(std::string_view name, std::string text) const {
    const Language::Spelling* spelling = language_.find(name);
    if (spelling == nullptr) return text;
    std::string out;
    for (const Template::Piece& piece : spelling->text.pieces)
      (out += piece.text) += piece.gap == Gap::none ? "" : text;
    return out;
  }

  bool is_statement(const Node& node) const {
    if (node.kind != Node::Kind::call) return node.kind == Node::Kind::assign;
    const Language::Spelling* spelling = language_.find(node.text);
    return spelling != nullptr && spelling->is_statement;
  }

  bool is_chain(const Node& node) const {
    if (node.kind != Node::Kind::call) return node.kind == Node::Kind::name;
    const Language::Spelling* spelling = language_.find(is_statement(node) ? "do" : node.text);
    return node.text == "arg" || (spelling != nullptr && spelling->text.is_chain);
  }

  std::string listed(Nodes nodes, std::string_view before_first) {
    std::string out;
    for (const Node& node : nodes) (out += &node == nodes.data() ? before_first : ", ") += expression(node);
    return out;
  }

  std::string block(Nodes nodes, bool returns) {
    std::string out;
    for (const Node& node : nodes) {
      const bool is_result = returns && &node == &nodes.back() && !is_statement(node);
      const std::string text =
          is_result ? around("statement", construct("return", {&node, 1})) : statement(node);
      (out += out.empty() || text.empty() ? "" : " ") += text;
    }
    return out;
  }

  std::string pairs(Nodes nodes) {
    std::string out;
    for (std::size_t i = 0; i + 1 < nodes.size(); i += 2)
      (out += i > 0 ? ", " : "") += construct("pair", nodes.subspan(i, 2));
    return out;
  }

  // A string is in halves so that the whole is no constant of the script, which would keep it alive.
  std::string half(const Node& node, bool first) {
    if (node.kind != Node::Kind::string) return first ? '(' + expression(node) + ')' : quoted("");
    const std::size_t middle = node.text.size() / 2;
    return quoted(first ? node.text.substr(0, middle) : node.text.substr(middle));
  }

  std::string gap(const Template& text, const Template::Piece& piece, Nodes operands, std::string_view name) {
    static const Node nil;
    const std::size_t at = piece.operand;
    const Node& operand = at < operands.size() ? operands[at] : nil;
    const Nodes rest = operands.subspan(std::min(text.numbered, operands.size()));
    switch (piece.gap) {
      case Gap::none: return {};
      case Gap::operand: return expression(operand);
      case Gap::bracketed: return is_chain(operand) ? expression(operand) : '(' + expression(operand) + ')';
      case Gap::statement: return statement(operand);
      case Gap::rest: return listed(rest, "");
      case Gap::more: return listed(rest, ", ");
      case Gap::body: return block(rest, false);
      case Gap::returning: return block(rest, true);
      case Gap::pairs: return pairs(rest);
      case Gap::head: return half(operand, true);
      case Gap::tail: return half(operand, false);
      case Gap::name: return std::string(name);
      case Gap::line: return {line_number};
      case Gap::depth: return std::to_string(depth_);
      case Gap::fuel: return std::to_string(fuel_);
      case Gap::parameters: break;
    }
    std::string names;
    for (std::int64_t i = 0, count = parameters_read_by(operands); i < count; ++i)
      names += fmt::format("{}a{}", i > 0 ? ", " : "", i);
    return names;
  }

  std::string filled(const Template& text, Nodes operands, std::string_view name = {}) {
    std::string out;
    bool was_empty = false;
    ++depth_;
    for (const Template::Piece& piece : text.pieces) {
      // An empty gap leaves one space, not two.
      out += std::string_view(piece.text)
                 .substr(was_empty && out.ends_with(' ') && piece.text.starts_with(' ') ? 1 : 0);
      const std::string filling = gap(text, piece, operands, name);
      was_empty = filling.empty();
      out += filling;
    }
    --depth_;
    return out;
  }

  static bool has_computed_key(const Node& object) {
    for (std::size_t i = 0; i < object.operands.size(); i += 2) {
      if (object.operands[i].kind != Node::Kind::string) return true;
    }
    return false;
  }

  std::string call(const Node& node) {
    const std::string& name = node.text;
    const Nodes operands = node.operands;
    if (name == "arg")
      return operands.empty()
                 ? fail()
                 : fmt::format("a{}", std::clamp<std::int64_t>(operands[0].number, 0, max_parameters - 1));
    if (name == "local") {
      if (operands.size() != 1 || operands[0].kind != Node::Kind::assign) return fail();
      return construct(name, operands[0].operands, operands[0].text);
    }
    if (name == "returned") {
      const Language::Spelling* callee = operands.size() == 1 ? language_.find(operands[0].text) : nullptr;
      if (callee == nullptr || callee->title.empty()) return fail();
      return construct(name, operands, std::string_view(callee->title).substr(0, callee->title.find('#')));
    }
    if (name == "object" && has_computed_key(node) && language_.find("computed_object") != nullptr)
      return construct("computed_object", operands);
    if (language_.find(name) == nullptr && (name == "caught" || name == "getters" || name == "spy"))
      return operands.empty() ? construct("nil", {}) : expression(operands[0]);
    return construct(name, operands);
  }

  std::string expression(const Node& node) {
    switch (node.kind) {
      case Node::Kind::nil: return construct("nil", {});
      case Node::Kind::integer: return std::to_string(node.number);
      case Node::Kind::string: return quoted(node.text);
      case Node::Kind::name: return node.text;
      case Node::Kind::assign:
        return construct("do", {{node, Node{.kind = Node::Kind::name, .text = node.text}}});
      case Node::Kind::call: break;
    }
    if (is_statement(node)) return construct("do", {&node, 1});
    return node.text == "canary" || node.text == "fresh" ? call(node) + canary_in_flight : call(node);
  }

  std::string statement(const Node& node) {
    if (is_call_of("do", node)) return block(node.operands, false);
    if (node.kind != Node::Kind::call && node.kind != Node::Kind::assign) return {};
    std::string text;
    if (node.kind == Node::Kind::assign) {
      variables_.insert(node.text);
      text = construct("assign", node.operands, node.text);
    } else {
      text = call(node);
      if (!is_statement(node) && !(is_chain(node) && text.ends_with(')')))
        text = around("discard", std::move(text));
    }
    if (text.starts_with('(')) text = around("bracket_first", std::move(text));
    const bool is_block = node.kind == Node::Kind::call && is_statement(node) && !failed_ &&
                          language_.find(node.text)->text.pieces.back().text.ends_with('}');
    return is_block || text.ends_with(';') ? text : around("statement", std::move(text));
  }

  const Language& language_;
  std::uint64_t fuel_;
  std::set<std::string> variables_;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace

std::optional<ForeignScript> spell_script(const Language& language, const Scenario& program,
                                          std::string_view settings) {
  return Speller(language, program.header.steps.value_or(default_fuel)).script(program.body, settings);
}

}  // namespace coalmine
