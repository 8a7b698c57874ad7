// Tree to text: a statement a line.
#include <fmt/core.h>

#include <array>

#include "engine/language/scenario.h"

namespace coalmine {
namespace {

void print_string(std::string_view bytes, std::string& out) {
  out += '"';
  for (const char c : bytes) {
    if (c == '"' || c == '\\') {
      (out += '\\') += c;
    } else if (c == '\n') {
      out += "\\n";
    } else if (c < ' ' || c > '~') {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

void print_node(const Node& node, std::string& out) {
  switch (node.kind) {
    case Node::Kind::nil: out += "nil"; break;
    case Node::Kind::integer: out += std::to_string(node.number); break;
    case Node::Kind::string: print_string(node.text, out); break;
    case Node::Kind::name: out += node.text; break;
    case Node::Kind::assign: print_node(node.operands[0], (out += node.text) += " = "); break;
    case Node::Kind::call:
      (out += node.text) += '(';
      for (const Node& operand : node.operands) {
        print_node(operand, &operand == node.operands.data() ? out : out += ", ");
      }
      out += ')';
  }
}

}  // namespace

std::string_view name_of(ExecutorKind kind) { return kind == ExecutorKind::tree ? "tree" : "bytecode"; }

std::optional<ExecutorKind> executor_named(std::string_view name) {
  for (const ExecutorKind kind : {ExecutorKind::tree, ExecutorKind::bytecode}) {
    if (name == name_of(kind)) return kind;
  }
  return std::nullopt;
}

std::string_view name_of(Ending ending) {
  constexpr std::array names{"completes", "error", "refusal", "stopped"};
  return names.at(static_cast<std::size_t>(ending));
}

std::string print_scenario(const Scenario& scenario) {
  const Header& header = scenario.header;
  std::string out;
  out.reserve(1024);
  const auto line = [&](std::string_view keyword, std::string_view value) {
    (((out += keyword) += ' ') += value) += '\n';
  };
  line("coalmine", std::to_string(scenario_format));
  if (!header.target.empty()) line("target", header.target);
  for (const std::string& fault : header.faults) line("fault", fault);
  if (header.ceiling) line("ceiling", print_size(*header.ceiling));
  if (!header.inject.empty()) line("inject", header.inject);
  if (header.executor) line("executor", name_of(*header.executor));
  if (!header.automatic) line("automatic", "off");
  if (header.depth) line("depth", std::to_string(*header.depth));
  if (header.interrupt) line("interrupt", std::to_string(*header.interrupt));
  if (header.steps) line("steps", std::to_string(*header.steps));
  if (header.expect) line("expect", name_of(*header.expect));
  out += '\n';
  for (const Node& statement : scenario.body) {
    print_node(statement, out);
    out += '\n';
  }
  return out;
}

}  // namespace coalmine
