// Scenarios that are run on both the plain and the checked engine.
#pragma once

#include <array>
#include <string>

#include "properties/support/script.h"

namespace coalmine {

inline std::string under_ceiling(std::size_t bytes, const std::string& text) {
  return "ceiling " + std::to_string(bytes) + "\n" + text;
}

// Grows the object `a` until it is refused, and drops garbage that only a forced collection or gc() removes.
inline std::string growth_with_garbage(bool periodic_gc) {
  return std::string("automatic off\na = object()\n") +
         "repeat(10000, repeat(100, set(a, key(), 1), string(200))" + (periodic_gc ? ", gc())" : ")");
}

// Leaves one string on each page, in one size class after another.
inline std::string fragmenting_loop() {
  std::string text = "ceiling 1MiB\nkept = array()\n";
  for (int bytes = 1000; bytes <= 4000; bytes += 500) {
    text += fmt::format(
        "batch = array(); repeat(20, push(kept, string({0})), repeat({1}, push(batch, string({0}))))\n",
        bytes, 30000 / bytes - 1);
  }
  return text;
}

struct Builder {
  // Makes room tight only once the input is built, so that it is the builder that crosses the ceiling.
  static constexpr std::size_t ballast = 64 * KiB;  // at its real size

  std::string scenario(const std::string& prefix = "") const {
    return "input = " + input + "\nballast = string(" + std::to_string(ballast - KiB) +
           ")\nresult = " + prefix + name + "(" + operands + ")\nballast = nil\nprint(to_json(result))";
  }

  std::string name;
  std::string input;
  std::string operands = "input";
  bool makes_many_cells = true;
};

inline const std::string forty_properties = "do(o = object(), repeat(40, set(o, key(), string(3))), o)";
inline const std::array<Builder, 7> builders{{
    {"keys", forty_properties, "input", false},
    {"entries", forty_properties},
    {"split", R"(times("alpha,beta,", 20))", R"(input, ",")"},
    {"concat", "do(a = array(), repeat(40, push(a, key())), a)", "input, input", false},
    {"parse_json", R"(concat("[", times("{\"a\":[1,\"b\"],\"c\":{}},", 12), "0]"))"},
    {"to_json", forty_properties, "input", false},
    {"parse_json_lines", R"(times("{\"a\":[\"kept\"],\"b\":[[],\"dropped\"]}\n", 12))", R"(input, "a")"},
}};

// The scenario completes at this ceiling and not a byte below.
inline std::size_t smallest_ceiling(const std::string& text, const FunctionTable& functions = language) {
  std::size_t refused = 0;
  std::size_t completes = MiB;
  while (refused + 1 < completes) {
    const std::size_t middle = (refused + completes) / 2;
    const Outcome outcome = Script(under_ceiling(middle, text), {.functions = &functions}).run();
    (outcome.ending == Ending::completes ? completes : refused) = middle;
  }
  return completes;
}

}  // namespace coalmine
