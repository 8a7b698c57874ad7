// Native stacks in the checked build, which keeps frame pointers.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "findings/finding.h"

namespace coalmine {

// Addresses inside calls, innermost first; zero past the end.
using Backtrace = std::array<std::uintptr_t, 16>;

Backtrace capture_backtrace();
// Far slower, but it finds its way out of a sanitizer, which keeps no frame pointers.
Backtrace unwind_backtrace();
// From the registers of interrupted code.
Backtrace backtrace_from(std::uintptr_t program_counter, std::uintptr_t frame_pointer);

// All the calls between some frame and the code that is running, outermost first.
using CallStack = std::vector<std::uintptr_t>;

// Empty if a library without frame pointers hides the way to `base_frame`.
CallStack call_stack_from(std::uintptr_t program_counter, std::uintptr_t frame_pointer,
                          std::uintptr_t base_frame);
CallStack capture_call_stack(std::uintptr_t base_frame);

// The last few functions that all the stacks pass through by the same calls, outermost first. Inlined
// functions count, so the answer does not depend on the optimiser. Libraries are left out.
std::vector<StackFrame> common_frames(std::initializer_list<const CallStack*> stacks);

// Innermost first, without the standard library and the sanitizers.
std::vector<StackFrame> own_frames(std::span<const std::uintptr_t> addresses);
// A C++ name without the namespaces that say nothing.
std::string short_name(std::string name);

// Leaves out the harness and the heap too where they are innermost, so that the first frame is the code to
// look at.
std::vector<StackFrame> symbolize(std::span<const std::uintptr_t> addresses);

}  // namespace coalmine
