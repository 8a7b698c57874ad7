/* A Ruby extension of mistakes. Built with -DCORRECTED, each is put right by the smallest change. */
#include <ruby.h>
#include <string.h>

#ifdef CORRECTED
#define FIX(statement) statement
#else
#define FIX(statement)
#endif

#define UNUSED __attribute__((unused))

enum { SHORT = 12, LONG = 2000 };

/* Its caller gets only the pointer, so no register is left holding the value. */
__attribute__((noinline)) static const char* bytes_of(VALUE string, VALUE* guard) {
  FIX(*guard = string);
  (void)guard;
  return RSTRING_PTR(string);
}

static VALUE filled(long length) {
  VALUE string = rb_str_new(NULL, length);
  memset(RSTRING_PTR(string), 'x', (size_t)length);
  return string;
}

static void allocate(void) { rb_ary_new(); }

/* Pointers into a value that nothing keeps. */

static VALUE unguarded_long_string(UNUSED VALUE self) {
  VALUE guard = Qnil;
  const char* bytes = bytes_of(filled(LONG), &guard);
  allocate();
  const int last = bytes[LONG - 1] == 'x';
  RB_GC_GUARD(guard);
  return last ? Qtrue : Qfalse;
}

static VALUE unguarded_short_string(UNUSED VALUE self) {
  VALUE guard = Qnil;
  const char* bytes = bytes_of(filled(SHORT), &guard);
  allocate();
  const int last = bytes[SHORT - 1] == 'x';
  RB_GC_GUARD(guard);
  return last ? Qtrue : Qfalse;
}

static VALUE copied_from_temporary(UNUSED VALUE self, VALUE object) {
  VALUE guard = Qnil;
  const char* bytes = bytes_of(rb_funcall(object, rb_intern("inspect"), 0), &guard);
  VALUE copy = rb_str_new(bytes, LONG);
  RB_GC_GUARD(guard);
  return copy;
}

__attribute__((noinline)) static const VALUE* elements_of(VALUE range, VALUE* guard) {
  VALUE array = rb_Array(range);
  FIX(*guard = array);
  (void)guard;
  return RARRAY_CONST_PTR(array);
}

static VALUE unguarded_across_yield(UNUSED VALUE self, VALUE range, VALUE count) {
  VALUE guard = Qnil;
  const VALUE* elements = elements_of(range, &guard);
  for (int i = 0; i < FIX2INT(count); ++i) rb_yield(FIXNUM_P(elements[i]) ? elements[i] : Qnil);
  RB_GC_GUARD(guard);
  return Qnil;
}

/* Values where the collector does not look. */

static VALUE greeting, remembered, cached_class;

static VALUE unregistered_global(UNUSED VALUE self) { return rb_str_dup(greeting); }

static VALUE remember(UNUSED VALUE self, VALUE value) {
  remembered = value;
  return Qnil;
}

static VALUE recall(UNUSED VALUE self) { return remembered; }

static VALUE unscanned_buffer(UNUSED VALUE self, VALUE length) {
  const int count = FIX2INT(length);
#ifdef CORRECTED
  VALUE owner = 0;
  VALUE* parts = rb_alloc_tmp_buffer2(&owner, count, sizeof(VALUE));
#else
  VALUE* parts = ALLOC_N(VALUE, count);
#endif
  for (int i = 0; i < count; ++i) parts[i] = filled(i + 1);
  VALUE all = rb_ary_new();
  for (int i = 0; i < count; ++i) rb_ary_push(all, parts[i]);
#ifdef CORRECTED
  rb_free_tmp_buffer(&owner);
#else
  xfree(parts);
#endif
  return all;
}

/* The constant keeps it alive, but does not keep it in place. */
static VALUE cache_class(UNUSED VALUE self) {
  cached_class = rb_path2class("Cached");
  return Qnil;
}

static VALUE moved_class(UNUSED VALUE self) { return rb_class_name(cached_class); }

/* Boxes, each of which holds one value and looks after it in a wrong way. */

typedef struct Box {
  VALUE label, content;
} Box;

static void mark_label(void* box) {
  rb_gc_mark(((Box*)box)->label);
  FIX(rb_gc_mark(((Box*)box)->content));
}

static void mark_content(void* box) { rb_gc_mark(((Box*)box)->content); }
static void mark_movable(void* box) { rb_gc_mark_movable(((Box*)box)->content); }
static void update_content(void* box) { FIX(((Box*)box)->content = rb_gc_location(((Box*)box)->content)); }

#define BOX_TYPE(name, mark, compact, traits) \
  static const rb_data_type_t name##_type = { \
      #name, {mark, RUBY_DEFAULT_FREE, NULL, compact}, .flags = (traits)}

BOX_TYPE(unmarked_field, mark_label, NULL, RUBY_TYPED_FREE_IMMEDIATELY);
BOX_TYPE(missing_barrier, mark_content, NULL, RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED);
BOX_TYPE(missing_update, mark_movable, update_content, RUBY_TYPED_FREE_IMMEDIATELY);
BOX_TYPE(sound, mark_content, NULL, RUBY_TYPED_FREE_IMMEDIATELY);

static VALUE box_class;

#define BOX_MAKER(name)                                                      \
  static VALUE name(UNUSED VALUE self) {                                     \
    Box* box;                                                                \
    VALUE object = TypedData_Make_Struct(box_class, Box, &name##_type, box); \
    box->content = Qnil;                                                     \
    return object;                                                           \
  }

BOX_MAKER(unmarked_field)
BOX_MAKER(missing_barrier)
BOX_MAKER(missing_update)

static VALUE box_put(VALUE self, VALUE value) {
  ((Box*)DATA_PTR(self))->content = value;
  FIX(RB_OBJ_WRITTEN(self, Qundef, value));
  return Qnil;
}

static VALUE box_get(VALUE self) { return ((Box*)DATA_PTR(self))->content; }

__attribute__((noinline)) static Box* new_box(VALUE* guard) {
  VALUE object = rb_data_typed_object_zalloc(box_class, sizeof(Box), &sound_type);
  FIX(*guard = object);
  (void)guard;
  return DATA_PTR(object);
}

static VALUE unguarded_struct(UNUSED VALUE self) {
  VALUE guard = Qnil;
  volatile Box* box = new_box(&guard);
  allocate();
  const VALUE content = box->content;
  RB_GC_GUARD(guard);
  return content;
}

/* A stack whose mark function stops one short. */
typedef struct Stack {
  long depth;
  VALUE items[8];
} Stack;

static void mark_stack(void* data) {
  const Stack* stack = data;
  long end = stack->depth - 1;
  FIX(++end);
  for (long i = 0; i < end; ++i) rb_gc_mark(stack->items[i]);
}

BOX_TYPE(stack, mark_stack, NULL, RUBY_TYPED_FREE_IMMEDIATELY);

static VALUE new_stack(UNUSED VALUE self) {
  return rb_data_typed_object_zalloc(box_class, sizeof(Stack), &stack_type);
}

static VALUE stack_push(VALUE self, VALUE item) {
  Stack* stack = DATA_PTR(self);
  stack->items[stack->depth++] = item;
  return self;
}

static VALUE stack_pop(VALUE self) {
  Stack* stack = DATA_PTR(self);
  return stack->items[--stack->depth];
}

/* A cursor points into its stack's structure, and does not mark the stack. */
typedef struct Cursor {
  VALUE owner;
  const Stack* stack;
} Cursor;

static void mark_cursor(UNUSED void* cursor) { FIX(rb_gc_mark(((Cursor*)cursor)->owner)); }

BOX_TYPE(cursor, mark_cursor, NULL, RUBY_TYPED_FREE_IMMEDIATELY);

static VALUE new_cursor(VALUE self) {
  Cursor* cursor;
  VALUE object = TypedData_Make_Struct(box_class, Cursor, &cursor_type, cursor);
  *cursor = (Cursor){self, DATA_PTR(self)};
  return object;
}

static VALUE cursor_depth(VALUE self) { return LONG2FIX(((Cursor*)DATA_PTR(self))->stack->depth); }

static VALUE cached_symbol, released_early;

static VALUE dynamic_symbol(UNUSED VALUE self) {
  if (!cached_symbol) cached_symbol = rb_str_intern(rb_sprintf("made_%d", 7));
  return rb_sym_to_s(cached_symbol);
}

static VALUE hold_briefly(UNUSED VALUE self, VALUE value) {
  rb_gc_register_address(&released_early);
  released_early = value;
#ifndef CORRECTED
  rb_gc_unregister_address(&released_early);
#endif
  return Qnil;
}

static VALUE held_length(UNUSED VALUE self) { return LONG2FIX(RSTRING_LEN(released_early)); }

/* The conversion's result lives only in this function's own variable. */
__attribute__((noinline)) static const char* path_of(VALUE object, VALUE* guard) {
  const char* path = StringValueCStr(object);
  FIX(*guard = object);
  (void)guard;
  return path;
}

static VALUE converted_in_helper(UNUSED VALUE self, VALUE first, VALUE second) {
  VALUE guards[2] = {Qnil, Qnil};
  const char* one = path_of(first, &guards[0]);
  const char* other = path_of(second, &guards[1]);
  const int order = strcmp(one, other);
  RB_GC_GUARD(guards[0]);
  RB_GC_GUARD(guards[1]);
  return order == 0 ? Qtrue : Qfalse;
}

/* Writes an element behind the back of the array's write barrier. */
static VALUE raw_element_store(UNUSED VALUE self, VALUE array) {
  VALUE element = filled(SHORT);
  *(VALUE*)RARRAY_CONST_PTR(array) = element;
  FIX(RB_OBJ_WRITTEN(array, Qundef, element));
  return Qnil;
}

static const char* kept_bytes;
static VALUE kept_bytes_owner;

static VALUE keep_bytes(UNUSED VALUE self, VALUE string) {
  kept_bytes = RSTRING_PTR(string);
  FIX(kept_bytes_owner = string);
  return Qnil;
}

/* It reads a byte itself. A watch passes over libc's reads at the edge of a page, where the slot may lie. */
static VALUE read_kept_bytes(UNUSED VALUE self) { return *kept_bytes ? rb_str_new_cstr(kept_bytes) : Qnil; }

/* Correct in both builds: it has more arguments than there are registers. */
static VALUE gather(UNUSED VALUE self, VALUE a, VALUE b, VALUE c, VALUE d, VALUE e, VALUE f, VALUE g,
                    VALUE h) {
  return rb_ary_new_from_args(10, a, b, c, d, e, f, g, h, DBL2NUM(1e300), rb_sprintf("%.1f", 2.5));
}

#define DEFINE(name, arity) rb_define_module_function(module, #name, name, arity)

void Init_mistakes(void) {
  VALUE module = rb_define_module("Mistakes");
  FIX(rb_gc_register_address(&greeting));
  FIX(rb_gc_register_address(&remembered));
  FIX(rb_gc_register_address(&cached_class));
  FIX(rb_gc_register_address(&cached_symbol));
  rb_gc_register_address(&kept_bytes_owner);
  greeting = rb_str_new_cstr("hello");
  box_class = rb_define_class_under(module, "Box", rb_cObject);
  rb_undef_alloc_func(box_class);
  rb_define_method(box_class, "put", box_put, 1);
  rb_define_method(box_class, "get", box_get, 0);
  rb_define_method(box_class, "push", stack_push, 1);
  rb_define_method(box_class, "pop", stack_pop, 0);
  rb_define_method(box_class, "cursor", new_cursor, 0);
  rb_define_method(box_class, "depth", cursor_depth, 0);
  DEFINE(new_stack, 0);
  DEFINE(dynamic_symbol, 0);
  DEFINE(hold_briefly, 1);
  DEFINE(held_length, 0);
  DEFINE(converted_in_helper, 2);
  DEFINE(raw_element_store, 1);
  DEFINE(keep_bytes, 1);
  DEFINE(read_kept_bytes, 0);
  DEFINE(unguarded_long_string, 0);
  DEFINE(unguarded_short_string, 0);
  DEFINE(copied_from_temporary, 1);
  DEFINE(unguarded_across_yield, 2);
  DEFINE(unguarded_struct, 0);
  DEFINE(unregistered_global, 0);
  DEFINE(remember, 1);
  DEFINE(recall, 0);
  DEFINE(unscanned_buffer, 1);
  DEFINE(cache_class, 0);
  DEFINE(moved_class, 0);
  DEFINE(unmarked_field, 0);
  DEFINE(missing_barrier, 0);
  DEFINE(missing_update, 0);
  DEFINE(gather, 8);
}
