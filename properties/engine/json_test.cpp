// The engine reads the structure of JSON itself, and must agree with the library that does the rest.
#include <nlohmann/json.hpp>

#include "engine/builtins/json_syntax.h"
#include "properties/support/native_heap.h"
#include "properties/support/script.h"

namespace coalmine {
namespace {

using Json = nlohmann::json;

struct EventList : JsonEvents {
  void null() override { text += "null\n"; }
  void integer(std::int64_t number) override { text += std::to_string(number) + '\n'; }
  void string(std::string_view bytes) override { text += fmt::format("string {}\n", bytes); }
  void key(std::string_view bytes) override { text += fmt::format("key {}\n", bytes); }
  void open(bool is_array) override { text += is_array ? "[\n" : "{\n"; }
  void close() override { text += "close\n"; }
  std::string text;
};

std::optional<std::string> read_by_the_engine(Heap& heap, const std::string& json) try {
  EventList events;
  read_json(heap, json, events);
  return events.text;
} catch (const GuestError&) {
  return std::nullopt;
}

std::optional<std::string> read_by_the_library(const std::string& json) {
  EventList events;
  bool fits = true;
  const auto note = [&](int, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    if (event == Event::object_start || event == Event::array_start) {
      events.open(event == Event::array_start);
    } else if (event == Event::object_end || event == Event::array_end) {
      events.close();
    } else if (value.is_string()) {
      event == Event::key ? events.key(value.get<std::string>()) : events.string(value.get<std::string>());
    } else if (value.is_null()) {
      events.null();
    } else if (value.is_boolean()) {
      events.integer(value.get<bool>() ? 1 : 0);
    } else if (value.is_number_float() || std::abs(value.get<double>()) > 4e18) {
      fits = false;
    } else {
      events.integer(value.get<std::int64_t>());
    }
    return true;
  };
  if (Json::parse(json, note, false).is_discarded() || !fits) return std::nullopt;
  return events.text;
}

TEST(Json, EveryShortTextIsReadAsTheLibraryReadsIt) {
  const std::array tokens{"",  "[", "]", "{", "}", ",", "\"k\":", "\"",  ":",
                          " ", "0", "7", "-", ".", "e", "true",   "null"};
  NativeHeap test;
  int accepted = 0;
  for (std::size_t number = 0; number < tokens.size() * tokens.size() * tokens.size() * tokens.size();
       ++number) {
    std::string json;
    for (std::size_t left = number; left > 0; left /= tokens.size()) json += tokens[left % tokens.size()];
    const auto expected = read_by_the_library(json);
    ASSERT_EQ(read_by_the_engine(test.heap, json), expected) << json;
    accepted += expected ? 1 : 0;
  }
  EXPECT_GT(accepted, 500);
}

TEST(Json, ADamagedDocumentIsReadAsTheLibraryReadsIt) {
  const std::string whole =
      "\xef\xbb\xbf {\"a\": [1, -20, {\"b\\n\": false, \"\": []}], \"\\ud83d\\ude00\xc3\xa9\": {}, \"c\": "
      "99999999999999999}\r\n";
  NativeHeap test;
  ASSERT_TRUE(read_by_the_engine(test.heap, whole));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    for (const std::string_view instead : {"", ",", "]", "}", "\"", "\\", "9999", "\x01", "\x80", "[]"}) {
      const std::string json = std::string(whole).replace(at, 1, instead);
      ASSERT_EQ(read_by_the_engine(test.heap, json), read_by_the_library(json)) << json;
    }
    ASSERT_EQ(read_by_the_engine(test.heap, whole.substr(0, at)), read_by_the_library(whole.substr(0, at)))
        << at;
  }
}

TEST(Json, ALongStringIsReadAlikeWhereverItsEscapesFall) {
  NativeHeap test;
  for (const std::string awkward :
       {"\\ud83d\\ude00", "\\u00e9", "\\\\", "\\\"", "\xf0\x9f\x98\x80", "\\ud83d", "\\x"}) {
    for (std::size_t before = 1005; before < 1030; ++before) {
      const std::string json = "\"\\n" + std::string(before, 'x') + awkward + "end\"";
      ASSERT_EQ(read_by_the_engine(test.heap, json), read_by_the_library(json)) << awkward << before;
    }
  }
}

TEST(Json, ASyntaxErrorNamesItsByte) {
  EXPECT_EQ(transcript(R"(parse_json("[1, ?]"))"), "[SyntaxError: bad JSON at byte 5]");
  EXPECT_EQ(transcript(R"(parse_json("[\"a\\q\"]"))"), "[SyntaxError: bad JSON at byte 5]");
}

}  // namespace
}  // namespace coalmine
