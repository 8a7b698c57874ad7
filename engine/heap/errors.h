// What the engine throws. Guest code can catch a GuestError, and nothing else.
#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace coalmine {

enum class Path {
  charge,      // adds the bytes; the guest can catch its refusal
  gate,        // for a store or scratch space; the guest cannot
  settle,      // wants room for the stacks' debt; refused like a charge
  checkpoint,  // asks for nothing, and collects under pressure
};

enum class Reason {
  too_large,  // these three walk nothing
  floor,
  reentrant,
  live_set,  // these two follow a collection
  fragmentation,
  injected,
};

std::string_view name_of(Path path);
std::string_view name_of(Reason reason);

struct Refusal {
  Path path = Path::charge;
  Reason reason = Reason::live_set;
  std::string_view site;
  std::size_t bytes = 0;
  std::size_t used = 0;
  std::size_t ceiling = 0;
  std::size_t pinned_bytes = 0;   // held by the nursery alone
  std::string_view pinned_by;     // the native function that was running
  std::size_t waiting_bytes = 0;  // what queued finalizers may free
};

std::string describe(const Refusal& refusal);

class EngineError : public std::exception {
 public:
  explicit EngineError(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }

  std::vector<std::string> trace;  // the guest's calls, innermost first

 private:
  std::string message_;
};

class GuestError : public EngineError {
 public:
  using EngineError::EngineError;
};

struct TypeError : GuestError {
  explicit TypeError(const std::string& cause) : GuestError("TypeError: " + cause) {}
};

// A refused charge, or calls nested too deeply.
struct RangeError : GuestError {
  explicit RangeError(const Refusal& refused) : GuestError("RangeError"), refusal(refused) {}
  explicit RangeError(const std::string& cause) : GuestError("RangeError: " + cause) {}
  std::optional<Refusal> refusal;
};

// A refusal at the gate.
struct MemoryLimitError : EngineError {
  explicit MemoryLimitError(const Refusal& refused) : EngineError("MemoryLimitError"), refusal(refused) {}
  Refusal refusal;
};

// A seam throws this to end a run that has taken too many steps.
struct StepLimit : EngineError {
  StepLimit() : EngineError("the step limit was reached") {}
};

// The heap cannot be trusted any longer, as after the use of a swept value.
struct IntegrityFault : EngineError {
  IntegrityFault() : EngineError("integrity fault") {}
};

}  // namespace coalmine
