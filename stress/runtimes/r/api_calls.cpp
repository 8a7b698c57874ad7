#include "stress/runtimes/r/api_calls.h"

#include <algorithm>
#include <bit>
#include <map>
#include <string>

#include "stress/runtimes/r/adapter.h"
#include "stress/runtimes/r/api_functions.h"
#include "stress/runtimes/r/interpreter.h"

namespace coalmine::stress::r {
namespace {

// One function, as one library imports it.
struct Import {
  ApiFunction function;
  bool registers_routines;
  // By the low bits of the caller's address, which are the same in every run.
  std::array<std::uint32_t, 256> calls;
};

// Notices that a package has replaced a part of an old value that it had fetched. That part may now be
// unreachable, and only a full collection would tell.
class Detachments {
 public:
  void fetch(const Node* whole, std::uintptr_t part) {
    if (whole->is_marked != 0) fetched_[next_++ % fetched_.size()] = {whole, part};
  }

  void replace(const Node* whole, std::uintptr_t part, std::uintptr_t caller) {
    if (whole->is_marked == 0 || std::ranges::count(fetched_, Part{whole, part}) == 0) return;
    if (callers_.insert(caller).second) full_injections_ = adapter->collector.full_injections();
  }

  bool want_full_collection() const { return full_injections_ == adapter->collector.full_injections(); }

 private:
  using Part = std::pair<const Node*, std::uintptr_t>;

  std::array<Part, 8> fetched_{};
  std::size_t next_ = 0;
  std::unordered_set<std::uintptr_t> callers_;
  std::uint64_t full_injections_ = UINT64_MAX;  // so far, when the latest was noticed
};

auto& detachments = *new Detachments;

Node* node_at(std::uintptr_t word) { return reinterpret_cast<Node*>(word); }

template <typename Visit>
void for_each_value(const coalmine_call& call, Visit visit) {
  for_each_register(call, static_cast<Import*>(call.data)->function.value_arguments,
                    [&](std::uintptr_t word) {
                      if (word != 0) visit(word);
                    });
}

// An accessor's first calls from each place are worth a look, and then ever fewer.
bool is_novel(Import& import, std::uintptr_t caller) {
  const std::uint32_t calls = ++import.calls[caller / 16 % import.calls.size()];
  return calls <= 4 || std::has_single_bit(calls);
}

// A routine that ends by calling R has left the stack.
coalmine_caller named_caller(const coalmine_caller& caller) {
  const void* routine = running_routine(nullptr);
  const bool is_tail_call =
      routine != nullptr &&
      adapter->agent.is_under_test(adapter->heap, reinterpret_cast<const void*>(caller.pc)) == 0;
  return is_tail_call ? inside(routine, caller) : caller;
}

void follow(Node* node, const coalmine_caller& caller) {
  FollowedValues& values = adapter->collector.values;
  if (values.is_worth_following(node)) values.follow(node, adapter->site_of(caller));
}

// R keeps a stack of scratch vectors, of which `vmaxget` gives the top.
void follow_scratch(std::uintptr_t pointer, const coalmine_site& site) {
  FollowedValues& values = adapter->collector.values;
  auto* top = static_cast<Node*>(vmaxget());
  if (top == nullptr || pointer != reinterpret_cast<std::uintptr_t>(&top->body[2])) return;
  if (values.is_worth_following(top)) values.follow(top, site);
  values.note_pointer_into(top);
}

// A call's note is its context, if it has one, with this bit if it asked for a collection.
constexpr std::uintptr_t has_asked = 1;

constexpr int most_cells_followed = 3;

int before(coalmine_call* call) {
  Import& import = *static_cast<Import*>(call->data);
  const ApiFunction& function = import.function;
  for_each_value(*call, [&](std::uintptr_t word) {
    if (FollowedValues::is_buried(node_at(word))) [[unlikely]]
      adapter->collector.values.check(word, named_caller(call->caller));
  });
  if (!is_interpreters_thread) return 0;
  if (import.registers_routines) wrap_registered_routines(*call);
  if (function.fetches)
    detachments.fetch(node_at(call->arguments[function.whole]), call->arguments[function.part]);

  bool wants_after = false;
  if (function.may_allocate) {
    const coalmine_site site = adapter->site_of(call->caller);
    const bool asks = adapter->collector.consult(site, detachments.want_full_collection());
    call->note = reinterpret_cast<std::uintptr_t>(site.context) | (asks ? has_asked : 0);
    if (asks)
      for_each_value(*call,
                     [](std::uintptr_t word) { adapter->collector.values.note_being_passed(node_at(word)); });
    wants_after = asks || function.gives_value || function.gives_scratch;
  } else if (is_novel(import, call->caller.pc)) {
    for_each_value(*call, [&](std::uintptr_t word) { follow(node_at(word), call->caller); });
    wants_after = function.gives_value;
  }
  if (function.gives_pointer) adapter->collector.values.note_pointer_into(node_at(call->arguments[0]));
  if (function.replaces)
    detachments.replace(node_at(call->arguments[function.whole]), call->arguments[function.part],
                        call->caller.pc);
  return wants_after ? 1 : 0;
}

void after(coalmine_call* call) {
  if ((call->note & has_asked) != 0) adapter->collector.withdraw();
  const ApiFunction& function = static_cast<Import*>(call->data)->function;
  FollowedValues& values = adapter->collector.values;
  auto* context = reinterpret_cast<coalmine_context*>(call->note & ~has_asked);
  if (function.gives_scratch) return follow_scratch(call->result, {call->caller, context, 1});
  if (!function.gives_value) return;
  Node* result = node_at(call->result);
  if (context == nullptr) return follow(result, call->caller);
  // R walks a call or a list that it is given, and would not see that a later cell was dead.
  for (int cells = 0; cells < most_cells_followed && values.is_worth_following(result); ++cells) {
    values.follow(
        result, cells == 0 ? coalmine_site{call->caller, context, 1} : adapter->site_of(call->caller, cells));
    if (result->is_marked != 0 || (result->type != LANGSXP && result->type != LISTSXP)) break;
    result = result->field(1);
  }
}

void* choose(const char* library, const char* name) {
  static auto& imports = *new std::map<std::pair<std::string, std::string>, Import>;
  if (is_part_of_r(library)) return nullptr;
  const ApiFunction function = api_function_named(name);
  const bool registers_routines = name == std::string_view("R_registerRoutines");
  if (function.value_arguments == 0 && !function.gives_value && !function.may_allocate && !registers_routines)
    return nullptr;
  return &imports.try_emplace({library, name}, Import{function, registers_routines, {}}).first->second;
}

}  // namespace

void hook_api_calls() {
  // Enough for any message of Rf_warning's.
  static constexpr coalmine_hook hook{before, after, 16, choose};
  adapter->agent.hook_imports(address_in_interpreter(), &hook);
}

}  // namespace coalmine::stress::r
