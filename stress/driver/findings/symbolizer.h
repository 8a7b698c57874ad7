// Turns recorded addresses into functions, files and lines, with llvm-symbolizer.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "findings/finding.h"
#include "stress/session/session.h"
#include "system/child.h"

namespace coalmine::stress {

// One call. An inlined function shares all but `source` with the one that it was inlined into.
struct ResolvedCall {
  StackFrame source;  // the function is empty if it has no name
  std::string module;
  std::uint64_t function = 0;  // the offset of its first instruction
  std::uint64_t frame = 0;
  bool is_called_by_script = false;
  std::string scripts_name;  // empty if they have none
};

using Calls = std::vector<ResolvedCall>;  // innermost first

struct GlobalVariable {
  std::string name;
  std::uint64_t offset, size;
};

class Symbolizer {
 public:
  Symbolizer();

  bool is_installed() const { return !tool_.empty(); }

  // Coalmine's own frames are left out. A function with no symbol gets the name that scripts know it by.
  Calls calls_in(const StackSnapshot& snapshot, const Session& session);
  Calls calls_in(std::span<const Activation> stack, const Session& session, ModuleAddress called = {});
  Calls calls_at(const std::string& module, std::uint64_t offset);

  // Empty if it has no symbol.
  std::optional<GlobalVariable> variable_at(const std::string& module, std::uint64_t offset);

 private:
  std::string ask(const std::string& module, const std::string& question);

  std::string tool_;
  std::map<std::string, std::unique_ptr<Child>> tools_;  // by module
  std::map<std::pair<std::string, std::uint64_t>, Calls> known_;
};

// The name of the variable at this offset in a module's thread-local storage. Llvm-symbolizer leaves those
// out.
std::optional<std::string> thread_local_at(const std::string& module, std::uint64_t offset);

Moment moment_at(std::string role, std::string what, const StackSnapshot& snapshot, const Calls& calls);

}  // namespace coalmine::stress
