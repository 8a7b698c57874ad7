// Wraps each method that an extension defines. What an extension keeps from one call to the next is lost only
// to a collection between them, so collections are offered as a method is entered and left.
#pragma once

#include <coalmine/adapter.h>

#include <string_view>

namespace coalmine::stress::ruby::methods {

// How one of the API's functions defines a method.
struct Definer;

// Null if it defines none.
const Definer* definer_named(std::string_view function);

// Puts a wrapper in place of the function that this call is about to define.
void wrap(const Definer& definer, coalmine_call& call, bool is_bundled);

// The C function of this thread's innermost wrapped method, or null.
const void* running();

// The name of a method that has been called, but never while there was only one Ractor; or null.
const char* one_hidden_by_ractors();

}  // namespace coalmine::stress::ruby::methods
