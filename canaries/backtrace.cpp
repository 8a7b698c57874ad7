#include "canaries/backtrace.h"

#include <execinfo.h>
#include <sanitizer/common_interface_defs.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace coalmine {
namespace {

void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at))
    text.erase(at, part.size());
}

struct CodePosition {
  StackFrame frame;
  int column = 0;
};

// From "function\tfile\tline:column".
CodePosition read_position(std::string_view text) {
  const std::size_t file = text.find('\t') + 1;
  const std::size_t line = text.rfind('\t') + 1;
  const auto number_at = [&](std::size_t at) {
    return static_cast<int>(std::strtol(&text[at], nullptr, 10));
  };
  StackFrame frame{short_name(std::string(text.substr(0, file - 1))),
                   std::string(text.substr(file, line - file - 1)), number_at(line)};
  frame.function.erase(std::min(frame.function.find_first_of("(<"), frame.function.size()));
  frame.function.erase(0, frame.function.rfind(' ') + 1);  // a template's return type
  if (frame.file.starts_with(COALMINE_SOURCE_DIR)) frame.file.erase(0, std::strlen(COALMINE_SOURCE_DIR));
  return {std::move(frame), number_at(text.rfind(':') + 1)};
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

// One for each inlined function, innermost first. The symbolizer is another process, so it is asked only
// once.
const std::vector<CodePosition>& positions_at(std::uintptr_t address) {
  // Never destroyed, because a leak is reported after the destructors of statics.
  static auto& known = *new std::unordered_map<std::uintptr_t, std::vector<CodePosition>>;
  const auto [entry, is_new] = known.try_emplace(address);
  if (!is_new || is_in_shared_library(address)) return entry->second;
  std::vector<char> text(16 << 10);
  // It takes a return address, and writes a string for each function, then an empty one.
  __sanitizer_symbolize_pc(reinterpret_cast<void*>(address + 1), "%f\t%s\t%l:%c", text.data(), text.size());
  for (const char* one = text.data(); std::strchr(one, '\t') != nullptr; one += std::strlen(one) + 1)
    entry->second.push_back(read_position(one));
  return entry->second;
}

// Moves to the caller's frame, and returns an address in its call. Zero at the end of the chain.
__attribute__((no_sanitize("address"))) std::uintptr_t step_out(std::uintptr_t& frame_pointer,
                                                                std::uintptr_t& inner) {
  // A library without frame pointers leaves something else in that register.
  if (frame_pointer - inner - 1 >= 64 << 10) return 0;
  inner = frame_pointer / sizeof(void*) * sizeof(void*);
  const auto* frame = reinterpret_cast<const std::uintptr_t*>(inner);
  frame_pointer = frame[0];
  return frame[1] - 1;
}

}  // namespace

std::string short_name(std::string name) {
  erase_all(name, "(anonymous namespace)::");
  erase_all(name, "coalmine::");
  return name;
}

Backtrace backtrace_from(std::uintptr_t program_counter, std::uintptr_t frame_pointer) {
  Backtrace addresses{program_counter};
  auto inner = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  for (std::size_t i = 1; i < addresses.size() && addresses[i - 1] != 0; ++i)
    addresses[i] = step_out(frame_pointer, inner);
  return addresses;
}

Backtrace capture_backtrace() {
  const auto* frame = static_cast<const std::uintptr_t*>(__builtin_frame_address(0));
  return backtrace_from(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) - 1, frame[0]);
}

Backtrace unwind_backtrace() {
  std::array<void*, Backtrace().size()> returns{};
  Backtrace addresses{};
  std::transform(returns.begin(), returns.begin() + backtrace(returns.data(), returns.size()),
                 addresses.begin(),
                 [](void* address) { return reinterpret_cast<std::uintptr_t>(address) - 1; });
  return addresses;
}

CallStack call_stack_from(std::uintptr_t program_counter, std::uintptr_t frame_pointer,
                          std::uintptr_t base_frame) {
  CallStack calls;
  for (std::uintptr_t inner = frame_pointer - 1; frame_pointer != base_frame;) {
    if (program_counter == 0) return {};
    calls.push_back(std::exchange(program_counter, step_out(frame_pointer, inner)));
  }
  std::ranges::reverse(calls);
  return calls;
}

CallStack capture_call_stack(std::uintptr_t base_frame) {
  const auto* frame = static_cast<const std::uintptr_t*>(__builtin_frame_address(0));
  return call_stack_from(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) - 1, frame[0],
                         base_frame);
}

std::vector<StackFrame> common_frames(std::initializer_list<const CallStack*> stacks) {
  constexpr std::ptrdiff_t reach = 16;  // calls on each side of the place where the addresses part
  const CallStack& first = **stacks.begin();
  std::ptrdiff_t same = std::ssize(first);
  for (const CallStack* stack : stacks)
    same = std::min(same, std::ranges::mismatch(first, *stack).in1 - first.begin());
  const auto positions_in = [&](const CallStack& stack) {
    std::vector<CodePosition> positions;
    for (std::ptrdiff_t i = std::max(same, reach) - reach; i < std::min(same + reach, std::ssize(stack)); ++i)
      std::ranges::reverse_copy(positions_at(stack[i]), std::back_inserter(positions));
    return positions;
  };

  std::vector<CodePosition> common = positions_in(first);
  for (const CallStack* stack : stacks) {
    const std::vector<CodePosition> other = positions_in(*stack);
    std::size_t kept = 0;
    for (bool same_call = true; same_call && kept < std::min(common.size(), other.size()); ++kept) {
      if (common[kept].frame.function != other[kept].frame.function) break;
      same_call =
          common[kept].frame.line == other[kept].frame.line && common[kept].column == other[kept].column;
    }
    common.resize(kept);
  }
  std::vector<StackFrame> frames;
  for (CodePosition& position : common) {
    if (!is_library(position.frame)) frames.push_back(std::move(position.frame));
  }
  return frames;
}

std::vector<StackFrame> own_frames(std::span<const std::uintptr_t> addresses) {
  std::vector<StackFrame> frames;
  for (const std::uintptr_t address : addresses) {
    if (address == 0) break;
    for (const CodePosition& position : positions_at(address)) {
      if (!is_library(position.frame)) frames.push_back(position.frame);
    }
  }
  return frames;
}

std::vector<StackFrame> symbolize(std::span<const std::uintptr_t> addresses) {
  std::vector<StackFrame> frames = own_frames(addresses);
  const auto first = std::find_if_not(frames.begin(), frames.end(), is_plumbing);
  if (first != frames.end()) frames.erase(frames.begin(), first);
  return frames;
}

}  // namespace coalmine
