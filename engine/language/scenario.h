// A scenario as it is written: a header, then a tree of expressions whose names are still text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "engine/language/limits.h"
#include "engine/language/sizes.h"

namespace coalmine {

inline constexpr int scenario_format = 1;

struct Node {
  enum class Kind { nil, integer, string, name, assign, call };

  // Lines are not compared: they describe the text, not the program.
  bool operator==(const Node& other) const {
    return kind == other.kind && number == other.number && text == other.text && operands == other.operands;
  }

  Kind kind = Kind::nil;
  std::int64_t number = 0;
  std::string text;            // a string's bytes, or the name that is read, assigned or called
  std::vector<Node> operands;  // an assignment has one
  int line = 0;
};

enum class ExecutorKind { tree, bytecode };
enum class Ending { completes, error, refusal, stopped };

std::string_view name_of(ExecutorKind kind);
// Nothing for any other name, such as "both".
std::optional<ExecutorKind> executor_named(std::string_view name);
std::string_view name_of(Ending ending);

// The engine reads `ceiling`, `executor`, `automatic`, `depth` and `interrupt`. The rest is for the harness.
struct Header {
  bool operator==(const Header&) const = default;

  std::optional<std::size_t> ceiling;
  std::string inject;                    // empty: the harness's default
  std::optional<ExecutorKind> executor;  // none: both
  bool automatic = true;
  std::optional<Ending> expect;
  std::optional<std::uint64_t> steps;
  std::optional<std::uint64_t> depth;
  std::optional<std::uint64_t> interrupt;
  std::string target;
  std::vector<std::string> faults;
};

struct Scenario {
  bool operator==(const Scenario& other) const { return header == other.header && body == other.body; }

  Header header;
  std::vector<Node> body;
  int inject_line = 0;  // for the harness's messages
  int fault_line = 0;
  // An upper bound on the memory that it takes to read, resolve and compile, beyond what a small one does.
  std::size_t program_bytes = 0;
};

// A scenario that cannot be run, and the line that is to blame.
class ScenarioError : public std::invalid_argument {
 public:
  ScenarioError(int at_line, const std::string& cause) : std::invalid_argument(cause), line(at_line) {}
  int line;
};

// Throws ScenarioError.
Scenario read_scenario(std::string_view text);
// The same, for a host that charges `program_bytes` to the ceiling: it stops reading once they are over it.
// A ceiling that is given here replaces the header's.
Scenario read_scenario_under_ceiling(std::string_view text, std::optional<std::size_t> ceiling = {});
// The same, into an empty scenario, for where bad input is the usual case.
std::optional<ScenarioError> try_read_scenario(std::string_view text, Scenario& scenario);
// Reading the result gives the same scenario.
std::string print_scenario(const Scenario& scenario);

}  // namespace coalmine
