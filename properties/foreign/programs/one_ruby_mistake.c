/* A Ruby extension. Its one method reads a string that it has dropped, if it is given a hash. */
#include <ruby.h>
#include <string.h>

/* Its caller gets only the pointer, so no register is left holding the value. */
__attribute__((noinline)) static const char* fresh_text(void) { return RSTRING_PTR(rb_sprintf("%2000d", 1)); }

static VALUE stale(__attribute__((unused)) VALUE self, VALUE options) {
  Check_Type(options, T_HASH);
  const char* text = fresh_text();
  rb_ary_new();
  return SIZET2NUM(strlen(text));
}

void Init_one_mistake(void) { rb_define_module_function(rb_define_module("OneMistake"), "stale", stale, 1); }
