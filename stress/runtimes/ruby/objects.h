// Follows the objects that extensions handle, and keeps the slots of the dead ones from being used again.
//
// Ruby frees the contents of an object that has a finalizer, but leaves its slot on a list as a zombie. So a
// dying object is flagged as having one, and its zombie is then taken off the list for a while.
#pragma once

#include <coalmine/adapter.h>

#include "stress/runtimes/ruby/api.h"

namespace coalmine::stress::ruby::objects {

// Says whether zombies behave so in this Ruby.
bool start();

// For a live value that an extension has made or been given.
void follow(const coalmine_site& site, Value value);

// Ends the process with a finding if the value has been swept or moved. It may be any word. A thorough check
// also knows the aliases that the search for a holder leaves in place of a dead object's address.
void check(const coalmine_caller& caller, Value value, bool is_thorough);

// Whether it is a followed object that wraps a C structure. It may be any word.
bool is_followed_data(Value value);

// For when their deaths will not be seen.
void forget_living();

// The sweeper is about to free it.
void freeing(Value object, bool is_injected);

// The sweeper has stopped for now.
void hold_swept(const coalmine_caller& caller);

}  // namespace coalmine::stress::ruby::objects
