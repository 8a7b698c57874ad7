// Scenarios that recurse, and threads with little stack to run them on.
#pragma once

#include <pthread.h>

#include <string>

#include "properties/support/script.h"

namespace coalmine {

inline const std::string deep_function = "deep = fn(if(arg(0), call(deep, sub(arg(0), 1))))\n";

// Bodies of a closure `f` that never ends.
inline const std::vector<std::string> routes_of_recursion{
    "call(f)",
    "local(a = 1), local(b = fn(a)), call(f, a, b, object())",
    "try(call(f), throw(caught()))",
    "try(nil, nil, call(f))",
    "each(array(1), f)",
    "sort(array(1, 2), f)",
    R"(parse_json("[1]", f))",
    R"(o = object(), accessor(o, "k", f), get(o, "k"))",
    R"(get(proxy(object(), object("get", f)), 1))",
    "o = object(), get(inherit(o, proxy(o, object())), 1)",
    "construct(nil, f)",
    "in_vm(f)",
    "in_tree(f)",
};

inline std::string caught_recursion(const std::string& route) {
  return "f = fn(" + route + ")\ntry(call(f), print(caught()))";
}

inline void on_a_stack_of(std::size_t bytes, std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, bytes), 0);
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace coalmine
