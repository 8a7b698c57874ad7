// The adapter is loaded before R starts, and waits for R to look up a name in a package's library.
#include "stress/runtimes/r/adapter.h"

#include <link.h>

#include <algorithm>
#include <string>
#include <utility>

#include "stress/runtimes/r/api_calls.h"
#include "stress/runtimes/r/calibration.h"
#include "stress/runtimes/r/interpreter.h"
#include "stress/runtimes/r/script_line.h"

namespace coalmine::stress::r {
namespace {

const coalmine_agent* agent = nullptr;

void attach() {
  Internals internals{};
  if (const char* failure = calibrate(*agent, internals)) {
    const std::string cause =
        std::string("this version of R differs from those that Coalmine knows, in ") + failure;
    return agent->give_up(cause.c_str());
  }
  prepare_to_read_lines();
  is_interpreters_thread = true;
  const coalmine_host host{.name = "r",
                           .interpreter = address_in_interpreter(),
                           .adapter = reinterpret_cast<const void*>(&attach),
                           .line = running_line,
                           .function = running_routine,
                           .choose_watch = [](void*, void* body, coalmine_watch advice) {
                             return adapter->collector.values.choose_watch(node_with_body(body), advice);
                           }};
  adapter = new Adapter(*agent, agent->attach(&host), internals);
  hook_api_calls();
  agent->follow_malloc();
}

bool is_function(const void* address) {
  Dl_info library;
  Elf64_Sym* symbol = nullptr;
  return dladdr1(address, &library, reinterpret_cast<void**>(&symbol), RTLD_DL_SYMENT) != 0 &&
         symbol != nullptr && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
}

int before_look_up(coalmine_call* call) {
  void* handle = reinterpret_cast<void*>(call->arguments[0]);
  if (!is_in_interpreter(call->caller.pc) || handle == RTLD_DEFAULT || handle == RTLD_NEXT) return 0;
  if (is_part_of_r(static_cast<const link_map*>(handle)->l_name)) return 0;
  call->note = call->arguments[1];
  // R looks for this in every library that it loads, at a point where it may allocate.
  static bool has_tried = false;
  if (std::string_view(reinterpret_cast<const char*>(call->note)).starts_with("R_init_") &&
      !std::exchange(has_tried, true))
    attach();
  return adapter != nullptr ? 1 : 0;
}

void after_look_up(coalmine_call* call) {
  const void* found = reinterpret_cast<const void*>(call->result);
  if (found != nullptr && is_function(found))
    call->result = reinterpret_cast<std::uintptr_t>(
        wrap_unregistered_routine(found, reinterpret_cast<const char*>(call->note)));
}

int before_start(coalmine_call*) {
  count_script_lines();
  return 0;
}

void hook_import(const char* name, const void* function, const coalmine_hook& hook) {
  agent->replace_import(name, agent->hook_function(function, nullptr, &hook));
}

// Once any import has been replaced this is the agent's, which hooks each new library. A compiler would take
// the address for a constant.
const void* imported_dlsym() {
  const void* address = nullptr;
  asm volatile("mov dlsym@GOTPCREL(%%rip), %0" : "=r"(address) : : "memory");
  return address;
}

// Glibc passes a constructor the arguments of main.
[[gnu::constructor]] void load(int argument_count, char** arguments) {
  static constexpr coalmine_hook start{before_start, nullptr, 0, nullptr};
  static constexpr coalmine_hook look_up{before_look_up, after_look_up, 0, nullptr};
  agent = coalmine_agent_for(COALMINE_ADAPTER_VERSION);
  if (agent == nullptr) return;
  note_script_name({arguments, static_cast<std::size_t>(argument_count)});
  hook_import("Rf_mainloop", dlsym(RTLD_DEFAULT, "Rf_mainloop"), start);
  hook_import("dlsym", imported_dlsym(), look_up);
}

}  // namespace

bool is_part_of_r(std::string_view library) {
  constexpr std::array packages{"graphics", "grDevices", "grid",  "methods", "parallel",
                                "splines",  "stats",     "tcltk", "tools",   "utils"};
  const auto lies_in = [&](const std::string& folder) {
    return library.find(folder) != std::string_view::npos;
  };
  return library.empty() || lies_in("/R/modules/") ||
         std::ranges::any_of(
             packages, [&](const std::string& package) { return lies_in("/library/" + package + "/libs/"); });
}

}  // namespace coalmine::stress::r
