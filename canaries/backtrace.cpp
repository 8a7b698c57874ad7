#include "canaries/backtrace.h"

#include <sanitizer/common_interface_defs.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace coalmine {
namespace {

void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at))
    text.erase(at, part.size());
}

// From "function\tfile\tline".
StackFrame read_frame(std::string_view text) {
  const std::size_t file = text.find('\t') + 1;
  const std::size_t line = text.rfind('\t') + 1;
  StackFrame frame{std::string(text.substr(0, file - 1)), std::string(text.substr(file, line - file - 1)),
                   static_cast<int>(std::strtol(&text[line], nullptr, 10))};
  erase_all(frame.function, "(anonymous namespace)::");
  erase_all(frame.function, "coalmine::");
  frame.function.erase(std::min(frame.function.find_first_of("(<"), frame.function.size()));
  frame.function.erase(0, frame.function.rfind(' ') + 1);  // a template's return type
  if (frame.file.starts_with(COALMINE_SOURCE_DIR)) frame.file.erase(0, std::strlen(COALMINE_SOURCE_DIR));
  return frame;
}

bool is_in_shared_library(std::uintptr_t address) {
  std::array<char, 4096> module{};
  void* offset = nullptr;
  __sanitizer_get_module_and_offset_for_pc(reinterpret_cast<void*>(address), module.data(), module.size(),
                                           &offset);
  return std::strstr(module.data(), ".so.") != nullptr;
}

bool is_library(const StackFrame& frame) {
  return frame.line == 0 || frame.file.find("/include/c++/") != std::string::npos ||
         frame.file.find("compiler-rt/") != std::string::npos || frame.function.starts_with("__");
}

bool is_plumbing(const StackFrame& frame) {
  const auto in = [&](std::string_view part) { return frame.file.find(part) != std::string::npos; };
  return (in("engine/heap/") && !in("/finalizers.") && !in("/wrapper.")) ||
         (in("canaries/") && !in("/canary.")) || frame.file.starts_with("fuzz/");
}

}  // namespace

__attribute__((no_sanitize("address"))) Backtrace backtrace_from(std::uintptr_t program_counter,
                                                                 std::uintptr_t frame_pointer) {
  Backtrace addresses{program_counter};
  auto inner = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  // A library without frame pointers leaves something else in that register.
  for (std::size_t i = 1; i < addresses.size() && frame_pointer - inner - 1 < 64 << 10; ++i) {
    const auto* frame =
        reinterpret_cast<const std::uintptr_t*>(inner = frame_pointer / sizeof(void*) * sizeof(void*));
    frame_pointer = frame[0];
    addresses[i] = frame[1] - 1;
  }
  return addresses;
}

Backtrace capture_backtrace() {
  const auto* frame = static_cast<const std::uintptr_t*>(__builtin_frame_address(0));
  return backtrace_from(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) - 1, frame[0]);
}

std::vector<StackFrame> symbolize(std::span<const std::uintptr_t> addresses) {
  std::vector<StackFrame> frames;
  std::vector<char> text(16 << 10);
  for (const std::uintptr_t address : addresses) {
    if (address == 0) break;
    if (is_in_shared_library(address)) continue;
    // It takes a return address, and writes a string for each inlined function, then an empty one.
    __sanitizer_symbolize_pc(reinterpret_cast<void*>(address + 1), "%f\t%s\t%l", text.data(), text.size());
    for (const char* one = text.data(); std::strchr(one, '\t') != nullptr; one += std::strlen(one) + 1) {
      StackFrame frame = read_frame(one);
      if (!is_library(frame)) frames.push_back(std::move(frame));
    }
  }
  const auto first = std::find_if_not(frames.begin(), frames.end(), is_plumbing);
  if (first != frames.end()) frames.erase(frames.begin(), first);
  return frames;
}

}  // namespace coalmine
