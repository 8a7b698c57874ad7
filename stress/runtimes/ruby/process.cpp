// How the adapter comes into a process. It is loaded before Ruby starts, so that it sees every extension
// however Ruby is run, and it starts when the first is initialized.
#include "stress/runtimes/ruby/process.h"

#include <cstdlib>
#include <string>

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

enum class Checks { not_made, unfinished, passed };
std::atomic<Checks> checks = Checks::not_made;

std::atomic<int> ractors_being_made = 0;

bool has_one_ractor() {
  return rb_funcallv(rb_cRactor, rb_intern("count"), 0, nullptr) == fixnum(1) && ractors_being_made == 0;
}

// To free a Ractor would turn off every event hook, in Ruby 3.1.
Value kept(Value ractors) {
  rb_gc_register_mark_object(ractors);
  return ractors;
}

// Ractors run in parallel, and each has event hooks of its own.
Value turn_off_for_ractor(int count, const Value* arguments, Value /*self*/) {
  if (is_on) {
    collections::end_offer();
    objects::forget_living();
    is_on = false;
  }
  const auto make = [](Value address) {
    const auto given = *reinterpret_cast<std::span<const Value>*>(address);
    return kept(rb_call_super_kw(static_cast<int>(given.size()), given.data(), rb_keyword_given_p()));
  };
  const auto finish = [](Value) { return fixnum(--ractors_being_made); };
  const std::span given(arguments, count);
  ++ractors_being_made;
  return rb_ensure(make, reinterpret_cast<Value>(&given), finish, 0);
}

void give_up_if_ractors_hid_a_method() {
  if (const char* name = methods::one_hidden_by_ractors()) {
    const std::string cause =
        std::string(name) + " was called only while a Ractor ran, when nothing is checked";
    agent->give_up(cause.c_str());
  }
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

Value await_program(Value /*self*/) {
  rb_gc_start();  // or each fork would sweep the same garbage
  // From 3.3 on, Ruby has a timer thread.
  agent->next_program(0, rb_thread_alone());
  rb_thread_atfork();
  return false_value;
}

}  // namespace

void turn_on() {
  if (is_on || checks == Checks::unfinished || ruby_thread_has_gvl_p() == 0) return;
  has_ractors = !has_one_ractor();
  if (has_ractors) return;
  if (checks == Checks::not_made) {
    if (heap == nullptr) attach();
    if (rb_gc_disable() != false_value) return;
    rb_gc_enable();
    checks = Checks::unfinished;
    kept(rb_eval_string("ObjectSpace.each_object(Ractor).to_a"));
    if (const char* cause = failed_check()) return agent->give_up(cause);
    override_method(rb_cRactor, "new", turn_off_for_ractor, -1);
    override_method(rb_mGC, "stress", users_stress, 0);
    agent->follow_malloc();
    std::atexit(give_up_if_ractors_hid_a_method);
    checks = Checks::passed;
  }
  is_on = checks == Checks::passed;
}

// For loop.rb.
extern "C" [[gnu::visibility("default")]] void
Init_ruby() {  // NOLINT(readability-identifier-naming): Ruby's rule
  rb_define_global_function("coalmine_await_program", reinterpret_cast<const void*>(await_program), 0);
}

}  // namespace coalmine::stress::ruby
