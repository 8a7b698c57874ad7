// What a script says of its own run. A mark is a line of output that begins with "@@":
//
//   @@ step                  a statement at the top begins, or the program ends
//   @@ ok LINE FUNCTION SUM  a call returned. SUM is a digest of its results.
//   @@ error MESSAGE         an error was caught
//   @@ refused               the error was that memory had run out
//   @@ unsteady              what is printed from here on may differ between correct runs
//   @@ fail KIND PLACE TEXT  an oracle in the script saw a finding of that kind
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace coalmine {

// A script's settings follow this, in a comment.
inline constexpr std::string_view settings_label = "coalmine:";

std::string settings_line(std::string_view comment, std::string_view settings);

// Takes the text up to the next space off the front of a mark.
std::string_view take_word(std::string_view& mark);

// Whether the text of a script prints marks, or its output has any.
inline bool has_marks(std::string_view text) { return text.find("@@ ") != std::string_view::npos; }

// Without its numbers and quotations, so that one mistake has one message.
std::string gist_of_error(std::string_view message);

struct Marks {
  struct Call {
    std::string function;
    int line;
  };
  struct Failure {
    std::string kind;  // as a finding names it
    std::string place;
    std::string message;
  };

  bool passed_first_statement = false;
  std::vector<Call> successful_calls;
  std::vector<std::uint64_t> kinds_of_error;  // hashes of the messages, without their numbers and quotations
  bool caught_refusal = false;
  std::optional<Failure> failure;
  // The output without addresses or messages of errors, up to the first `refused` or `unsteady`. Of two
  // correct runs of a script, one begins with the other.
  std::string steady_output;
};

Marks read_marks(std::string_view output);

}  // namespace coalmine
