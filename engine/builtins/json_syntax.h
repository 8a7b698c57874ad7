// JSON text, by way of nlohmann-json. Only json_syntax.cpp sees that library, which is slow to compile.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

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

// Throws a GuestError for bad syntax, and for a number that is not a 63-bit integer.
void read_json(std::string_view text, JsonEvents& events);

// Throws a TypeError if a container at this depth would be one too many.
void check_json_nesting(std::size_t depth);

// With its quotes. Invalid UTF-8 is replaced.
std::string json_string(std::string_view text);

}  // namespace coalmine
