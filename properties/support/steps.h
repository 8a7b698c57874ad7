// State machines for RapidCheck. It generates and shrinks lists of steps, and a test gives them their
// meaning. Only steps.cpp sees the library, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace coalmine {

struct Step {
  std::uint32_t action;
  std::uint32_t first;  // operands, below 2^30
  std::uint32_t second;
};
using Steps = std::span<const Step>;

// The property uses GoogleTest's assertions. If one fails, the test fails with the shortest list that does
// it. It tries 200 lists of up to 200 steps from a fixed seed, unless RC_PARAMS says otherwise.
void for_all_steps(std::uint32_t actions, const std::function<void(Steps)>& property);

}  // namespace coalmine
