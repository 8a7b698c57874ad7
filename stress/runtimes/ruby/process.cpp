// How the adapter comes into a process. It is loaded before Ruby starts, so that it sees every extension
// however Ruby is run, and it starts when the first is initialized.
#include "stress/runtimes/ruby/process.h"

#include "stress/runtimes/ruby/api_calls.h"
#include "stress/runtimes/ruby/collections.h"
#include "stress/runtimes/ruby/methods.h"
#include "stress/runtimes/ruby/object_space.h"
#include "stress/runtimes/ruby/objects.h"

namespace coalmine::stress::ruby {
namespace {

const char* script_line(void* /*data*/, int* line) {
  if (ruby_thread_has_gvl_p() == 0) return nullptr;
  *line = rb_sourceline();
  return rb_sourcefile();
}

constexpr auto has_ractors = "it started a Ractor, and nothing is checked from then on";

// Ractors run in parallel, and each has event hooks of its own.
Value stop_for_ractor(int count, const Value* arguments, Value /*self*/) {
  constexpr int pass_keywords = 3;
  if (is_on.exchange(false)) object_space::disarm();
  agent->give_up(has_ractors);
  return rb_call_super_kw(count, arguments, pass_keywords);
}

Value users_stress(Value /*self*/) { return object_space::users_stress(); }

template <typename Function>
void override_method(Value object, const char* name, Function* function, int arity) {
  const Value module = rb_module_new();
  rb_define_method(module, name, reinterpret_cast<const void*>(function), arity);
  rb_prepend_module(rb_singleton_class(object), module);
}

const char* failed_check() {
  if (!object_space::find_switches())
    return "this Ruby's collector does not keep GC.stress as the adapter expects";
  if (!collections::start()) return "this Ruby does not collect as the adapter expects when GC.stress is set";
  if (!objects::start()) return "this Ruby does not keep its swept objects as the adapter expects";
  return nullptr;
}

void attach() {
  const coalmine_host host{.name = "ruby",
                           .interpreter = reinterpret_cast<const void*>(rb_define_method),
                           .adapter = &is_on,
                           .line = script_line,
                           .function = [](void*) { return methods::running(); },
                           .allocates_for_module = [](void*) -> int { return api_calls::claims_block(); },
                           .choose_watch = [](void*, void*, coalmine_watch advice) { return advice; }};
  heap = agent->attach(&host);
  agent->starting();
}

[[gnu::constructor]] void join() {
  agent = coalmine_agent_for(COALMINE_ADAPTER_VERSION);
  if (agent == nullptr) return;
  // Until an extension is loaded, nothing is under test.
  const coalmine_host idle{.adapter = &is_on};
  agent->attach(&idle);
  object_space::watch_start_up();
  api_calls::hook();
}

}  // namespace

void start() {
  static std::atomic<bool> has_tried = false;
  if (has_tried || ruby_thread_has_gvl_p() == 0) return;
  if (heap == nullptr) attach();
  if (rb_gc_disable() != false_value) return;
  rb_gc_enable();
  has_tried = true;
  if (rb_eval_string("Ractor.count") != fixnum(1)) return agent->give_up(has_ractors);
  if (const char* cause = failed_check()) return agent->give_up(cause);
  override_method(rb_cRactor, "new", stop_for_ractor, -1);
  override_method(rb_mGC, "stress", users_stress, 0);
  agent->follow_malloc();
  is_on = true;
}

}  // namespace coalmine::stress::ruby
