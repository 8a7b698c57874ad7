#include "stress/runtimes/ruby/api_calls.h"

#include <algorithm>
#include <array>
#include <string>
#include <unordered_map>
#include <utility>

#include "stress/runtimes/ruby/backoff.h"
#include "stress/runtimes/ruby/collections.h"
#include "stress/runtimes/ruby/methods.h"
#include "stress/runtimes/ruby/objects.h"
#include "stress/runtimes/ruby/process.h"

namespace coalmine::stress::ruby::api_calls {
namespace {

// Other registers hold leftovers, which may well be the address of a dead object.
struct ApiFunction {
  std::string_view name;
  unsigned values;  // a bit for each argument that is one
  bool returns_value;
};

constexpr ApiFunction api_functions[] = {
// NOLINT(modernize-avoid-c-arrays): too many to deduce
#include "api_functions.inc"
};

// What these are given may be dead, or what Ruby does depends on their address or their stack.
constexpr std::array<std::string_view, 9> left_alone{"rb_gc_location",
                                                     "rb_gc_mark_maybe",
                                                     "rb_f_notimplement",
                                                     "rb_struct_define",
                                                     "rb_struct_define_under",
                                                     "rb_struct_define_without_accessor",
                                                     "rb_struct_define_without_accessor_under",
                                                     "rb_hash_lookup2",
                                                     "ruby_xfree"};

constexpr std::size_t stack_words = 32;
constexpr int blocks_per_call = 32;

struct Extension {
  bool is_bundled;  // it comes with Ruby
  bool is_named = false;
};

struct Import {
  const ApiFunction& function;
  const methods::Definer* definer;
  int count_argument;  // that says how many more follow, or -1
  bool is_definition;
  bool converts_variable;  // and gives only a pointer into the new value
  Extension& extension;
};

// A call site, under one method.
struct Place {
  std::uintptr_t pc;
  const void* method;
  bool is_tail_call;  // so its function has left the stack
  Backoff backoff;
  bool has_collected;
};

[[gnu::tls_model("initial-exec")]] thread_local int blocks_to_claim = 0;

Place& place_of(std::uintptr_t pc, const void* method) {
  static auto& places = *new std::unordered_map<std::uintptr_t, Place>;
  static std::array<Place*, 1024> recent;
  const std::uintptr_t key = pc ^ reinterpret_cast<std::uintptr_t>(method) * 0x9e3779b97f4a7c15;
  Place*& place = recent[key % recent.size()];
  if (place != nullptr && place->pc == pc && place->method == method) return *place;
  const auto [entry, is_new] = places.try_emplace(key, Place{pc, method});
  place = &entry->second;
  if (is_new && method != nullptr)
    place->is_tail_call = agent->is_under_test(heap, reinterpret_cast<const void*>(pc)) == 0;
  return *place;
}

void check_arguments(const coalmine_call& call, const Import& import, bool is_thorough) {
  for_each_register(call, import.function.values,
                    [&](Value value) { objects::check(call.caller, value, is_thorough); });
}

// A call's note is the variable that it converts, if any, with this bit if it was offered a collection.
constexpr std::uintptr_t was_offered = 1;

int before(coalmine_call* call) {
  const Import& import = *static_cast<const Import*>(call->data);
  if (!is_on && import.function.name.starts_with("rb_define_")) turn_on();
  if (import.definer != nullptr) methods::wrap(*import.definer, *call, import.extension.is_bundled);
  blocks_to_claim = 0;
  if (!can_act()) return 0;
  if (rb_during_gc() != 0) {
    check_arguments(*call, import, true);
    return 0;
  }
  // So that a finding in its start-up is put down to it.
  if (!std::exchange(import.extension.is_named, true))
    agent->name_function(reinterpret_cast<const void*>(call->caller.pc), "", 1);
  const void* method = methods::running();
  Place* found = &place_of(call->caller.pc, method);
  if (found->is_tail_call) {
    call->caller = inside(method, call->caller);
    found = &place_of(call->caller.pc, method);
  }
  Place& place = *found;
  const bool is_admitted = !collections::is_compacting() && place.backoff.admits();
  check_arguments(*call, import, is_admitted);
  if (!is_admitted || (import.count_argument >= 0 &&
                       static_cast<unsigned>(call->arguments[import.count_argument]) > stack_words))
    return 0;

  // Each full collection is kept for a place that has had none.
  const bool wants_full = !place.has_collected && !import.extension.is_bundled && method != nullptr;
  const bool is_offered =
      !import.is_definition &&
      collections::offer_within_call(site_of(call->caller),
                                     wants_full ? collections::Depth::full : collections::Depth::young);
  call->note = (import.converts_variable ? call->arguments[0] : 0) | (is_offered ? was_offered : 0);
  blocks_to_claim = import.is_definition ? 0 : blocks_per_call;
  if (is_offered) wipe_dead_stack();
  return 1;
}

void after(coalmine_call* call) {
  blocks_to_claim = 0;
  if (!is_on) return;
  const Import& import = *static_cast<const Import*>(call->data);
  Place& place = place_of(call->caller.pc, methods::running());
  if ((call->note & was_offered) != 0 && collections::end_offer()) {
    place.has_collected = true;
  } else {
    place.backoff.rest();
  }
  const Value made = import.converts_variable        ? *reinterpret_cast<Value*>(call->note & ~was_offered)
                     : import.function.returns_value ? call->result
                                                     : false_value;
  if (!is_on_heap(made)) return;
  objects::check(call->caller, made, false);
  objects::follow(site_of(call->caller), made);
  wipe_dead_stack();
}

int count_argument_of(std::string_view name) {
  return name == "rb_funcall" ? 2 : name == "rb_ary_new_from_args" || name == "rb_yield_values" ? 0 : -1;
}

void* choose(const char* library, const char* function) {
  // Ruby loads its table of encodings first, from beside the other extensions that come with it.
  static auto& bundled_folder = *new std::string;
  static auto& extensions = *new std::unordered_map<std::string, Extension>;
  const std::string_view path = library;
  const std::string_view name = function;
  if (path.ends_with("/enc/encdb.so")) bundled_folder = path.substr(0, path.rfind("enc/"));
  const bool is_bundled = !bundled_folder.empty() && path.starts_with(bundled_folder);
  // Every program uses these, if only to `require`.
  const std::string_view file = path.substr(is_bundled ? bundled_folder.size() : 0);
  if (path.empty() || (is_bundled && (file.starts_with("enc/") || file == "monitor.so"))) return nullptr;

  const auto* found = std::ranges::lower_bound(api_functions, name, {}, &ApiFunction::name);
  if (found == std::end(api_functions) || found->name != name || std::ranges::count(left_alone, name) != 0)
    return nullptr;
  return new Import{*found,
                    methods::definer_named(name),
                    count_argument_of(name),
                    name.starts_with("rb_define_") || name.starts_with("rb_intern"),
                    name.starts_with("rb_string_value_"),
                    extensions.try_emplace(library, Extension{is_bundled}).first->second};
}

constexpr coalmine_hook api_hook{before, after, stack_words, choose};

}  // namespace

void hook() { agent->hook_imports(reinterpret_cast<const void*>(rb_define_method), &api_hook); }

bool claims_block() {
  if (blocks_to_claim == 0) return false;
  --blocks_to_claim;
  return true;
}

}  // namespace coalmine::stress::ruby::api_calls
