#include "fuzz/targets/target.h"

#include "canaries/canary.h"
#include "fuzz/grammar/literals.h"

namespace coalmine {

std::span<const Target> builtin_targets() {
  static const Target targets[] = {
      {"property_store",
       "in_flight frame_only forced",
       {{"set", 40},
        {"get", 6},
        {"delete", 8},
        {"take", 8},
        {"size", 1},
        {"inherit", 2},
        {"object", 8},
        {"string", 5},
        {"gc", 2},
        {"print", 2}},
       R"(repeat(_count, set(object1, key(), canary()))
          repeat(_count, set(_object, key(), canary()), _body)
          repeat(_count, set(object1, key1 = _key, canary()), _body, delete(object1, key1))
          repeat(_count, set(object2, "a", canary()), set(object1, key(), take(object2, "a"))))",
       90},
      {"element_store",
       "in_flight frame_only forced",
       {{"push", 30},
        {"set", 10},
        {"resize", 10},
        {"get", 4},
        {"take", 6},
        {"delete", 2},
        {"size", 1},
        {"array", 8},
        {"string", 5},
        {"gc", 2},
        {"print", 2}},
       R"(repeat(_count, push(array1, canary()))
          repeat(_count, push(_array, canary()), _body)
          set(array1, _length, canary())
          repeat(_count, push(array2, canary()), push(array1, take(array2, sub(size(array2), 1)))))",
       90},
      {"budget",
       "forced refusals_checked",
       {{"string", 30},
        {"heap", 4},
        {"set", 6},
        {"push", 6},
        {"resize", 5},
        {"to_json", 5},
        {"add", 2},
        {"times", 2},
        {"print", 1},
        {"readings", 1}},
       R"(repeat(_count, try(string(_bytes), _body))
          repeat(_count, try(string1 = string(_bytes), string2 = nil), try(_body, nil))
          repeat(_count, string(_bytes), try(_body, nil))
          try(repeat(_count, push(array1, string(_bytes))), _body)
          repeat(_length, _body)
          repeat(_length, try(_buffer, nil))
          repeat(_length, string(integer1 = add(integer1, _length))))",
       95},
      {"builders",
       "in_flight forced",
       {{"builders", 10},
        {"set", 4},
        {"push", 4},
        {"string", 3},
        {"times", 1},
        {"accessor", 2},
        {"print", 2},
        {"gc", 1}},
       R"(print(to_json(parse_json(_json)))
          push(array1, concat(array(canary()), _array))
          array1 = entries(object(_key, canary(), _key, _any))
          parse_json_lines(times(add(_json_lines, "\n"), _length), _key))",
       70},
      {"reentry",
       "in_flight frame_only",
       {{"re-entry", 8},
        {"parse_json", 8},
        {"entries", 4},
        {"set", 8},
        {"get", 8},
        {"delete", 6},
        {"resize", 3},
        {"push", 2},
        {"inherit", 2},
        {"object", 5},
        {"gc", 3},
        {"print", 2},
        {"throw", 2}},
       R"(define(_proxy, _key, _descriptor)
          define_all(_object, _descriptors)
          each(object1, fn(delete(object1, _key), _body))
          sort(array1, fn(resize(array1, _index), _body))
          parse_json(_json, fn(set(arg(2), _key, _any), _body))
          try(try(throw(_any), throw(_any), _body), print(caught())))",
       35},
      {"call_stack",
       "stack_growths refusals_checked",
       {{"call", 20},
        {"stacks", 8},
        {"add", 5},
        {"sub", 1},
        {"less", 1},
        {"equal", 1},
        {"print", 4},
        {"throw", 2},
        {"string", 4},
        {"push", 2},
        {"gc", 2},
        {"set", 2}},
       R"(try(call(function1 = fn(_body, call(function1, _any))), _body)
          try(call(function1 = fn(try(call(function1), _body))), _body)
          call(function1 = fn(if(arg(0), call(function1, sub(arg(0), 1)), _body)), _length)
          in_vm(function2 = fn(local(any1 = _any), if(arg(0), call(function2, sub(arg(0), 1)), _body)), _length)
          call(call(fn(local(any1 = _any), local(any2 = _any), fn(call(_function), any1, any2)))))",
       50},
      {"finalizers",
       "finalizers",
       {{"finalizers", 6},
        {"wrap", 30},
        {"gc", 10},
        {"string", 4},
        {"push", 5},
        {"set", 3},
        {"throw", 1},
        {"print", 1}},
       R"(repeat(_count, wrap(_bytes, _function))
          do(weak1 = weak(wrap(_bytes)), _body, wrapper1 = deref(weak1))
          do(weak1 = weak(wrap(_bytes)), gc(), wrapper1 = deref(weak1), _body, _body)
          wrap(_bytes, fn(wrapper1 = arg(0), _body))
          link(retain(_wrapper), _wrapper))",
       50},
      {"reader", "scenarios.read scenarios.rejected", {{"set", 1}}},
  };
  return targets;
}

Target target_named(std::string_view name) {
  for (const Target& target : builtin_targets()) {
    if (target.name == name) return target;
  }
  return {
      name,
      "in_flight",
      {{"embedder", 20},
       {"set", 3},
       {"push", 3},
       {"take", 2},
       {"delete", 2},
       {"string", 2},
       {"gc", 1},
       {"throw", 1},
       {"print", 1}},
      // Runs of calls around a collection, and a callback that empties the stores that a call may be using.
      R"(set(object1, key(), canary())
             do(_body, _body, _body)
             do(_body, _body, gc(), _body)
             repeat(_count, _body, _body, _body)
             repeat(_length, _body)
             do(function1 = fn(resize(array1, 0), delete(object1, _key), _body, gc()), _body, _body))",
      50};
}

Vocabulary vocabulary_for(const FunctionTable& functions, const Target& target) {
  const Vocabulary::Kind store{.percent_shared = 70, .passed_to_closures = true};
  Vocabulary vocabulary{
      .kinds = {{"object", store},
                {"array", store},
                {"wrapper", {.percent_shared = 50, .passed_to_closures = true}},
                {"proxy", {.percent_shared = 50, .has_rare_makers = true}},
                {"descriptor", {.fields = {{"value", "any"}, {"get", "function"}, {"set", "function"}}}},
                {"descriptors", {.fields = {{"a", "descriptor"}, {"b", "descriptor"}, {"c", "descriptor"}}}},
                {"handler",
                 {.fields = {{"get", "function"},
                             {"set", "function"},
                             {"define", "function"},
                             {"describe", "function"}}}}},
      .roles = {"canary", "fill", "key", "array", "take", "define_all", "get"},
      .dropped_kinds = {"any", "any", "string", "key", "wrapper", "function"},
      .motifs = read_scenario("coalmine 1\n" + std::string(target.motifs)).body,
      .percent_near_ceiling = target.percent_near_ceiling};

  const StandardFunctions standard;
  Dice dice;
  for (const Function& function : functions.all()) {
    // An embedder may put functions in groups of their own.
    const std::string group = standard.find(function.name) != nullptr ? function.group : "embedder";
    unsigned weight = 0;
    for (const auto& [name, given] : target.weights)
      weight += name == function.name || name == group ? given : 0;
    vocabulary.functions.push_back({function, weight, group == "readings"});

    // Each new kind of an embedder's may hold state, as a store does.
    const std::string result(first_of(function.result));
    const auto gives_the_same = [&](const Function& other) { return first_of(other.result) == result; };
    if (std::ranges::none_of(standard.all(), gives_the_same) && !Literals(dice).of_kind(result)) {
      vocabulary.kinds[result].percent_shared = store.percent_shared;
      vocabulary.kinds[result].passed_to_closures = true;
    }
  }
  return vocabulary;
}

}  // namespace coalmine
