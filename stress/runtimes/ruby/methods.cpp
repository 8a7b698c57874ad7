#include "stress/runtimes/ruby/methods.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>
#include <variant>

#include "stress/runtimes/ruby/backoff.h"
#include "stress/runtimes/ruby/collections.h"
#include "stress/runtimes/ruby/objects.h"
#include "stress/runtimes/ruby/process.h"

namespace coalmine::stress::ruby::methods {

struct Definer {
  std::string_view function;
  const char* separator;  // between the owner and the name; null if there is no owner
  bool takes_id = false;
};

namespace {

using collections::Depth;

constexpr std::array definers{Definer{"rb_define_method", "#"},
                              Definer{"rb_define_method_id", "#", true},
                              Definer{"rb_define_private_method", "#"},
                              Definer{"rb_define_protected_method", "#"},
                              Definer{"rb_define_singleton_method", "."},
                              Definer{"rb_define_module_function", "."},
                              Definer{"rb_define_global_function", nullptr}};

constexpr int most_arguments = 15;
constexpr int in_registers = 6;
constexpr int collections_to_grow_old = 3;

struct Method {
  int arity;
  bool is_bundled, is_constructor;
  std::string name;
  Backoff backoff;
  bool was_called_among_ractors = false;
  // One that could not be paid for is tried again at later calls.
  bool had_full = false;
  bool had_compaction = false;

  bool wants_compaction() const { return !had_compaction || backoff.visits() <= 2; }
};

[[gnu::tls_model("initial-exec")]] thread_local RunningCalls<std::monostate> running_calls;

// Methods that share a function must still compare equal.
auto& all = *new std::map<std::pair<const void*, int>, Method>;

Value receiver_of(const coalmine_call& call, int arity) { return call.arguments[arity == -1 ? 2 : 0]; }

template <typename Visit>
void for_each_argument(const coalmine_call& call, int arity, Visit visit) {
  const auto visit_all = [&](std::uintptr_t start, int count) {
    std::ranges::for_each(std::span(reinterpret_cast<const Value*>(start), count), visit);
  };
  if (arity == -1) return visit_all(call.arguments[1], static_cast<int>(call.arguments[0]));
  const int count = arity == -2 ? 1 : arity;
  visit_all(reinterpret_cast<std::uintptr_t>(&call.arguments[1]), std::min(count, in_registers - 1));
  visit_all(call.caller.sp, std::max(count - (in_registers - 1), 0));
}

// Each step has a context of its own.
enum class Step { young = 1, full, compacting, ageing };

coalmine_site site_of(const coalmine_call& call, Step step) {
  return ruby::site_of(inside(call), static_cast<std::uint64_t>(step));
}

// Each collection ages the arguments, and a missing write barrier shows only while they are young. So the
// first call with arguments gets two collections, and compaction waits for the second.
[[gnu::noinline]] void collect_on_entry(const coalmine_call& call, Method& method) {
  const coalmine_site site = site_of(call, Step::young);
  bool has_arguments = false;
  objects::follow(site, receiver_of(call, method.arity));
  for_each_argument(call, method.arity, [&](Value argument) {
    has_arguments |= is_on_heap(argument);
    objects::follow(site, argument);
  });
  // A full collection would mark what only a barrier should have, so it comes second.
  if (!collections::offer_now(site, Depth::young)) method.backoff.rest();
  if (method.is_bundled || !is_on) return;
  if (!method.had_full) method.had_full = collections::offer_now(site_of(call, Step::full), Depth::full);
  if (is_on && (method.backoff.visits() >= 2 || !has_arguments) && method.wants_compaction())
    method.had_compaction |= collections::offer_now(site_of(call, Step::compacting), Depth::compacting);
}

int enter(coalmine_call* call) {
  Method& method = *static_cast<Method*>(call->data);
  turn_on();
  if (!is_on) {
    if (has_ractors) std::atomic_ref(method.was_called_among_ractors) = true;
    return 0;
  }
  const coalmine_caller caller = inside(*call);
  const Value receiver = receiver_of(*call, method.arity);
  objects::check(caller, receiver, false);
  for_each_argument(*call, method.arity, [&](Value argument) { objects::check(caller, argument, false); });
  const bool is_admitted = !collections::is_compacting() && method.backoff.admits();
  running_calls.enter(*call);
  if (!is_admitted) return 1;
  if (method.backoff.visits() == 1) {
    agent->name_function(call->function, method.name.c_str(), 0);
    agent->ready();
  }
  collect_on_entry(*call, method);
  wipe_dead_stack();
  return 1;
}

// A store needs a barrier only once its target is old, which in a short test it would never be.
void age(const coalmine_call& call) {
  const coalmine_site site = site_of(call, Step::ageing);
  for (int i = 0; i < collections_to_grow_old; ++i) collections::offer_now(site, Depth::young);
}

void leave(coalmine_call* call) {
  if (!is_on) return;
  const Method& method = *static_cast<Method*>(call->data);
  running_calls.resume(*call);
  // Ruby ignores what a constructor returns, so it may be anything.
  const coalmine_caller caller = inside(*call);
  const bool is_new = !collections::is_compacting() && method.backoff.visits() <= 2;
  if (!method.is_constructor) objects::check(caller, call->result, is_new);
  if (is_new && (method.is_constructor || objects::is_followed_data(call->result))) age(*call);
  running_calls.leave(*call);
}

constexpr coalmine_hook method_hook{enter, leave, most_arguments + 1 - in_registers};

std::string name_of(const Definer& definer, const coalmine_call& call) {
  if (definer.separator == nullptr) return reinterpret_cast<const char*>(call.arguments[0]);
  const Value owner = call.arguments[0];
  const bool is_module =
      is_on_heap(owner) && (type_of(owner) == Type::klass || type_of(owner) == Type::module);
  const char* name =
      definer.takes_id ? rb_id2name(call.arguments[1]) : reinterpret_cast<const char*>(call.arguments[1]);
  return std::string(is_module ? rb_class2name(owner) : "") + definer.separator +
         (name != nullptr ? name : "");
}

}  // namespace

const Definer* definer_named(std::string_view function) {
  const auto* found = std::ranges::find(definers, function, &Definer::function);
  return found != definers.end() ? found : nullptr;
}

void wrap(const Definer& definer, coalmine_call& call, bool is_bundled) {
  std::uintptr_t* definition = &call.arguments[definer.separator != nullptr ? 2 : 1];
  const auto* function = reinterpret_cast<const void*>(definition[0]);
  const auto arity = static_cast<int>(definition[1]);
  if (agent->is_under_test(heap, function) == 0) return;
  const std::string name = name_of(definer, call);
  Method& method =
      all.try_emplace({function, arity}, Method{arity, is_bundled, name.ends_with("#initialize"), name})
          .first->second;
  definition[0] = reinterpret_cast<std::uintptr_t>(agent->hook_function(function, &method, &method_hook));
}

const void* running() { return running_calls.innermost_function(); }

const char* one_hidden_by_ractors() {
  for (const auto& [key, method] : all) {
    if (method.was_called_among_ractors && method.backoff.visits() == 0) return method.name.c_str();
  }
  return nullptr;
}

}  // namespace coalmine::stress::ruby::methods
