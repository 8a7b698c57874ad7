// Sends libraries' calls of an imported function to a replacement, by rewriting their tables of addresses.
#pragma once

#include <coalmine/adapter.h>

#include <functional>
#include <string>
#include <vector>

namespace coalmine::stress {

struct Replacement {
  std::string name;
  const void* function;
  bool spares_sanitized = false;  // a library built with AddressSanitizer has to reach its allocator
  const void* original = nullptr;
};

// They reach a library that is loaded later when dlsym is next called, as it is before any code of a module
// runs. Libc, the agent and the replacement's own library are left alone.
void replace_imports(std::vector<Replacement> more);

// The same for calls into the library that holds `exporter`, from those whose paths `is_wanted`.
struct ImportHook {
  const void* exporter;
  const coalmine_hook* hook;
  std::function<bool(const char* path)> is_wanted;
};
void hook_imports(ImportHook hook);

// The agent supplies this. It is called, with the loader locked, if a table cannot be rewritten.
void on_failed_hook();

}  // namespace coalmine::stress
