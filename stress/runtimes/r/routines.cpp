#include "stress/runtimes/r/routines.h"

#include <R_ext/Rdynload.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "stress/runtimes/r/adapter.h"
#include "stress/runtimes/r/interpreter.h"
#include "stress/runtimes/r/script_line.h"

namespace coalmine::stress::r {
namespace {

constexpr std::size_t most_arguments = 65;
constexpr std::size_t register_arguments = 6;

struct Routine {
  std::uint64_t key;
  std::size_t values;  // how many of its arguments are known to be values
  bool was_called = false;
};

struct Activation {
  std::uint64_t number;
  std::optional<ScriptLine> line;
  // Of a routine's first call. They are inverted, or the search for a value's holder would find them here.
  std::array<std::uintptr_t, register_arguments> old_arguments;
};

RunningCalls<Activation> activations;

std::span<RunningCalls<Activation>::Entry> running() {
  return is_interpreters_thread ? activations.all() : std::span<RunningCalls<Activation>::Entry>();
}

Activation* innermost() { return running().empty() ? nullptr : &running().back().notes; }

// Only a full collection would show that an old value in a static variable was not preserved.
bool has_old_value_been_kept = false;

int enter(coalmine_call* call) {
  // C code that calls a routine need not be ready for a collection.
  if (!is_interpreters_thread || !is_in_interpreter(call->caller.pc)) return 0;
  Routine& routine = *static_cast<Routine*>(call->data);
  Collector& collector = adapter->collector;
  static std::uint64_t count = 0;
  Activation& activation = activations.enter(*call).notes;
  activation.number = ++count;
  const bool offers_full = std::exchange(has_old_value_been_kept, false);
  const coalmine_site site = adapter->site_of(inside(*call), routine.key + (offers_full ? 1 : 0));
  const std::span arguments(call->arguments, routine.values);
  if (!std::exchange(routine.was_called, true)) {
    std::ranges::transform(arguments, activation.old_arguments.begin(), [](std::uintptr_t argument) {
      return reinterpret_cast<Node*>(argument)->is_marked != 0 ? ~argument : 0;
    });
  }
  collector.note_routine_start(arguments);
  // What an earlier call kept without preserving it dies here.
  if (collector.consult(site, offers_full)) Rf_cons(R_NilValue, R_NilValue);
  collector.note_routine_start(arguments);
  for (const std::uintptr_t argument : arguments) {
    Node* node = reinterpret_cast<Node*>(argument);
    if (collector.values.is_worth_following(node)) collector.values.follow(node, site);
  }
  return 1;
}

void leave(coalmine_call* call) {
  activations.resume(*call);
  Collector& collector = adapter->collector;
  const auto running = activations.all();
  for (const std::uintptr_t inverted : running.back().notes.old_arguments) {
    has_old_value_been_kept |=
        inverted != 0 && collector.values.is_followed(reinterpret_cast<Node*>(~inverted)) &&
        has_variable_pointing_to(reinterpret_cast<std::uintptr_t>(call->function), ~inverted, 1);
  }
  collector.values.check(call->result, inside(*call));
  // R's next allocation collects, once it has taken the result.
  collector.consult(adapter->site_of(call->caller, ~static_cast<Routine*>(call->data)->key), false);
  activations.leave(*call);
}

const void* wrapped(const void* function, const char* name, int values) {
  static constexpr coalmine_hook hook{enter, leave, most_arguments - register_arguments, nullptr};
  static auto& routines = *new std::map<std::pair<std::string, int>, Routine>;
  if (adapter->agent.is_under_test(adapter->heap, function) == 0) return function;
  const std::string_view text = name;
  adapter->agent.name_function(function, name, text.starts_with("R_init_") ? 1 : 0);
  Routine& routine = routines[{name, values}] = {
      std::hash<std::string_view>()(text), std::min<std::size_t>(std::max(values, 0), register_arguments)};
  return adapter->agent.hook_function(function, &routine, &hook);
}

// R copies the table before the next is made.
void wrap_table(std::uintptr_t& argument, std::vector<R_CallMethodDef>& copy, bool takes_values) {
  if (argument == 0) return;
  copy.clear();
  for (const auto* entry = reinterpret_cast<const R_CallMethodDef*>(argument); entry->name != nullptr;
       ++entry) {
    const void* wrapper =
        wrapped(reinterpret_cast<const void*>(entry->fun), entry->name, takes_values ? entry->numArgs : 0);
    copy.push_back({entry->name, reinterpret_cast<DL_FUNC>(const_cast<void*>(wrapper)), entry->numArgs});
  }
  copy.push_back({});
  argument = reinterpret_cast<std::uintptr_t>(copy.data());
}

}  // namespace

void wrap_registered_routines(coalmine_call& call) {
  static std::vector<R_CallMethodDef> for_call;
  static std::vector<R_CallMethodDef> for_external;
  wrap_table(call.arguments[2], for_call, true);
  wrap_table(call.arguments[4], for_external, false);
}

const void* wrap_unregistered_routine(const void* function, const char* name) {
  // R calls a package's own generator of random numbers from C code that may be holding anything.
  return std::string_view(name).starts_with("user_") ? function : wrapped(function, name, 0);
}

std::uint64_t running_activation() {
  const Activation* activation = innermost();
  return activation != nullptr ? activation->number : 0;
}

bool is_running(std::uint64_t activation) {
  return activation != 0 &&
         std::ranges::any_of(running(), [&](const auto& entry) { return entry.notes.number == activation; });
}

const void* running_routine(void*) {
  return is_interpreters_thread ? activations.innermost_function() : nullptr;
}

const char* running_line(void*, int* line) {
  static ScriptLine outside_routines;
  if (!is_interpreters_thread) return nullptr;
  Activation* activation = innermost();
  if (activation != nullptr && !activation->line) activation->line = current_script_line();
  const ScriptLine& current =
      activation != nullptr ? * activation->line : outside_routines = current_script_line();
  *line = current.number;
  return current.file;
}

}  // namespace coalmine::stress::r
