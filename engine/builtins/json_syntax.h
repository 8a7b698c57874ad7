// JSON text. nlohmann-json keeps several copies of whatever it is reading, where the ceiling cannot see them.
// So it only gets short pieces of strings, to escape and unescape, and the structure is read here.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/heap/scratch.h"

namespace coalmine {

class JsonEvents {
 public:
  virtual ~JsonEvents() = default;
  virtual void null() = 0;
  virtual void integer(std::int64_t number) = 0;  // true and false are 1 and 0
  virtual void string(std::string_view text) = 0;
  virtual void key(std::string_view text) = 0;
  virtual void open(bool is_array) = 0;
  virtual void close() = 0;
};

// Throws a GuestError for bad syntax, for a number that is not a 63-bit integer, and for too deep a nesting.
// A string with escapes needs scratch space, so it may collect.
void read_json(Heap& heap, std::string_view text, JsonEvents& events);
// Throws a TypeError if a container at this depth would be one too many.
void check_json_nesting(std::size_t depth);
// With its quotes. Invalid UTF-8 is replaced.
void append_json_string(Scratch<char>& json, std::string_view text);

}  // namespace coalmine
