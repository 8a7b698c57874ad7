// The part of Ruby's C API that the adapter calls. Ruby's own headers would tie it to one version.
#pragma once

#include <cstddef>
#include <cstdint>

namespace coalmine::stress::ruby {

using Value = std::uintptr_t;

constexpr Value false_value = 0;
constexpr Value fixnum(long number) { return static_cast<Value>(number) << 1 | 1; }
constexpr bool is_on_heap(Value value) { return value % 8 == 0 && value > 8; }

// An object's first word.
inline Value& flags_of(Value object) { return *reinterpret_cast<Value*>(object); }
constexpr Value has_finalizer = 1 << 7;

enum class Type : Value {
  none = 0,
  klass = 2,
  module = 3,
  array = 7,
  data = 12,
  symbol = 20,
  zombie = 29,
  moved = 30
};
inline Type type_of(Value object) { return static_cast<Type>(flags_of(object) & 31); }

enum Event : std::uint32_t {
  object_freed = 0x200000,
  collection_started = 0x400000,
  collector_entered = 0x2000000,
  collector_left = 0x4000000
};

struct DataType {
  const char* name;
  void (*mark)(void*);
  void (*release)(void*);
  std::size_t (*size)(const void*);
  void (*compact)(void*);
  const void *reserved, *parent, *data;
  Value flags;
};

#pragma GCC visibility push(default)
extern "C" {
extern Value rb_mGC, rb_cRactor;
void rb_add_event_hook2(void (*hook)(Value, void* event), std::uint32_t events, Value data, int flags);
Value rb_ary_new();
Value rb_call_super_kw(int count, const Value* arguments, int keywords);
const char* rb_class2name(Value klass);
Value rb_data_typed_object_wrap(Value klass, void* data, const DataType* type);
void rb_define_global_function(const char* name, const void* function, int arity);
void rb_define_method(Value klass, const char* name, const void* function, int arity);
int rb_during_gc();
Value rb_ensure(Value (*body)(Value), Value, Value (*finish)(Value), Value);
Value rb_eval_string(const char* code);
Value rb_funcallv(Value receiver, Value name, int count, const Value* arguments);
Value rb_gc_disable();
Value rb_gc_enable();
Value rb_gc_location(Value object);
void rb_gc_mark(Value object);
[[gnu::weak]] std::size_t rb_gc_obj_slot_size(Value object);  // from 3.2 on
void rb_gc_register_mark_object(Value object);
Value rb_gc_start();
std::size_t rb_gc_stat(Value key);
const char* rb_id2name(Value name);
Value rb_id2sym(Value name);
Value rb_intern(const char* name);
int rb_keyword_given_p();
Value rb_module_new();
void rb_prepend_module(Value klass, Value module);
Value rb_singleton_class(Value object);
const char* rb_sourcefile();
int rb_sourceline();
int rb_thread_alone();
void rb_thread_atfork();
std::uint32_t rb_tracearg_event_flag(void* event);
Value rb_tracearg_object(void* event);
int ruby_thread_has_gvl_p();
}
#pragma GCC visibility pop

}  // namespace coalmine::stress::ruby
