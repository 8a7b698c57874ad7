// Each scenario here runs on both executors.
#include "engine/heap/member.h"
#include "properties/support/native_heap.h"
#include "properties/support/script.h"

namespace coalmine {
namespace {

using testing::StartsWith;

TEST(Language, OnlyNilAndZeroAreFalse) {
  EXPECT_EQ(
      transcript(
          R"(each(array(nil, 0, 1, -1, "", array()), fn(print(if(arg(0), "y", "n")))); print(if(0, 1)))"),
      "n n y y y y nil");
}

TEST(Language, EvaluatesOperandsOnceFromLeftToRight) {
  EXPECT_EQ(transcript(R"(
      say = fn(print(arg(0)), arg(0))
      add(call(say, 1), call(say, 2)); object(call(say, 3), call(say, 4)); repeat(call(say, 2), print(0))
      x = 1; print(add(x, x = 5)))"),
            "1 2 3 4 2 0 0 6");
}

TEST(Language, GivesTheLastValueOfABodyAndNilForAnEmptyOne) {
  EXPECT_EQ(transcript(
                "print(do(1, 2)); print(do()); print(call(fn())); print(repeat(2, 1)); repeat(-1, print(1))"),
            "2 nil nil nil");
}

TEST(Language, HasIntegersOf63BitsThatDoNotWrap) {
  EXPECT_EQ(transcript("print(sub(add(2, 3), 7)); print(less(-2, 1)); print(less(1, 1)); "
                       "print(add(4611686018427387902, 1))"),
            "-2 1 0 4611686018427387903");
  for (const std::string overflow :
       {"add(4611686018427387903, 1)", "sub(-4611686018427387904, 1)", "sub(0, -4611686018427387904)"}) {
    EXPECT_EQ(transcript(overflow), "[TypeError: the result does not fit in 63 bits]");
  }
}

TEST(Language, ComparesStringsByTheirBytesAndCellsByIdentity) {
  EXPECT_EQ(transcript(R"(
      print(equal(add("x", "x"), string(2))); print(equal(times("x", 300), string(300)))
      print(equal(object(), object())); print(equal(key(), key())); print(equal(1, "1")))"),
            "1 1 0 0 0");
}

TEST(Language, GivesNilForAnArgumentThatIsNotThere) {
  EXPECT_EQ(
      transcript(
          "call(fn(print(arg(1)), print(arg(2)), print(arg(-1)), print(arg(arg(0)))), 1, 7); print(arg(0))"),
      "7 nil nil 7 nil");
}

TEST(Language, GivesEachCallItsOwnLocals) {
  EXPECT_EQ(transcript(R"(
      x = "global"
      f = fn(local(x = arg(0)), if(x, call(f, sub(x, 1))), print(x))
      call(f, 2); print(x))"),
            "0 1 2 global");
}

TEST(Language, ClosuresShareTheLocalsThatTheyCapture) {
  EXPECT_EQ(transcript(R"(
      counter = fn(local(n = 0), array(fn(call(fn(n = add(n, 1)))), fn(n)))
      a = call(counter); b = call(counter)
      repeat(3, call(get(a, 0)), gc()); call(get(b, 0))
      print(call(get(a, 1))); print(call(get(b, 1))))"),
            "3 1");
}

TEST(Language, AHandlerSeesWhatWasThrownThroughCallsAndNativeFunctions) {
  EXPECT_EQ(transcript(R"(
      print(add(1, try(each(array(1), fn(in_tree(fn(in_vm(fn(throw(41))))))), caught())))
      try(throw(1), do(try(throw(2), print(caught())), print(caught())))
      print(caught()); throw("out"))"),
            "42 2 1 nil [out]");
}

TEST(Language, CleanupFollowsTheBodyAndTheHandlerAndKeepsTheirOutcome) {
  EXPECT_EQ(transcript(R"(
      print(try(string(1), 2, do(gc(), string(1), print("c"))))
      print(try(throw(1), 2, print("c")))
      try(try(throw(1), throw(string(2)), do(gc(), key(), print("c"))), print(caught()))
      try(try(1, 2, throw(3)), print(caught())))"),
            "c x c 2 c xx 3");
}

TEST(Language, AnOperandOfTheWrongKindIsACatchableTypeError) {
  EXPECT_EQ(transcript("try(push(1, 2), print(caught()))"),
            "TypeError: operand 1 of push: expected array, got 1");
  for (const std::string mistake :
       {"call(1)", "repeat(nil)", "arg(nil)", "add(1, nil)", R"(add("a", 1))", "less(nil, 1)", "string(-1)",
        "get(1, 1)", "set(object(), nil, 1)", "object(nil, 1)", "set(array(), -1, 1)", "size(nil)",
        "proxy(1, object())", R"(concat(array(), "a"))", "o = object(); inherit(o, inherit(object(), o))",
        "sort(array(1, 2), 1)", "a = array(); push(a, a); to_json(a)", R"(parse_json(times("[", 201)))",
        "retain(1)"}) {
    EXPECT_THAT(transcript(mistake), StartsWith("[TypeError: ")) << mistake;
  }
}

TEST(Language, AnErrorNamesItsLineAndTheCallsAboveIt) {
  for (const ExecutorKind kind : executors) {
    const Outcome outcome = Script("f = fn(\n  size(nil))\neach(array(1),\n  fn(call(f)))").run(kind);
    EXPECT_EQ(outcome.line, 3);
    EXPECT_THAT(outcome.trace,
                testing::ElementsAre("size, line 3", "call, line 5", "fn, line 5", "each, line 4"));
  }
}

TEST(Language, AnErrorOutsideAnyNativeFunctionNamesItsLineToo) {
  for (const std::string mistake : {"call(1)", "repeat(nil)", "arg(nil)", "throw(1)"}) {
    for (const ExecutorKind kind : executors)
      EXPECT_EQ(Script("nil\n" + mistake).run(kind).line, 3) << mistake;
  }
}

TEST(Language, ObjectsKeepInsertionOrderAndArraysHaveHoles) {
  EXPECT_EQ(transcript(R"(
      o = object("b", 1, 2, 2, "a", 3); print(take(o, "b")); set(o, "b", 4); set(o, 2, 5); print(to_json(o))
      a = array(1, 2); set(a, 3, 4); delete(a, 0); print(to_json(keys(a))); resize(a, 2); print(to_json(a)))"),
            R"(1 {"2":5,"a":3,"b":4} [1,3] [null,2])");
}

TEST(Language, SplitFindsASeparatorAtAnyOffsetAndIsNotQuadratic) {
  EXPECT_EQ(transcript(R"(
      n = 0; right = 0
      repeat(2100,
        parts = split(concat(string(n), "xy-", string(5)), "xy-"),
        right = add(right, equal(size(get(parts, 0)), n)),
        n = add(n, 1))
      print(right)
      print(size(split(string(20000000), add(string(10000000), "y")))))"),
            "2100 1");
}

TEST(Language, ALongStringSurvivesJsonWhereverItsCharactersFall) {
  EXPECT_EQ(transcript(R"(
      n = 0
      repeat(8, s = add(string(n), times("\xf0\x9f\x90\xa4\n\"", 3000)),
        print(equal(parse_json(to_json(s)), s)), n = add(n, 1))
      print(to_json("")); print(size(to_json(string(4096)))))"),
            R"(1 1 1 1 1 1 1 1 "" 4098)");
}

TEST(Language, BuildersGiveTheirResults) {
  EXPECT_EQ(transcript(R"(
      print(to_json(entries(object("a", 1)))); print(to_json(split("a--b--", "--"))); print(to_json(split("ab", "")))
      print(to_json(concat(array(1), array(), array(2)))); print(concat("a", "b"))
      print(to_json(parse_json("{\"a\": [true, null, \"\\n\"], \"b\": {}}")))
      print(to_json(parse_json_lines("{\"a\":1}\r\n\n{\"b\":2}\n3\n{\"a\":4}", "a"))))"),
            R"([["a",1]] ["a","b",""] ["a","b"] [1,2] ab {"a":[1,null,"\n"],"b":{}} [1,4])");
  EXPECT_THAT(transcript(R"(parse_json("[1,"))"), StartsWith("[SyntaxError"));
  EXPECT_THAT(transcript(R"(parse_json("1.5"))"), StartsWith("[SyntaxError"));
}

TEST(Reentry, AccessorsRunOnTheObjectThatInheritsThem) {
  EXPECT_EQ(transcript(R"(
      base = object(); accessor(base, "k", fn(get(arg(0), "kept")), fn(set(arg(0), "kept", arg(2))))
      o = construct(base, fn(set(arg(0), "k", arg(1))), 5)
      print(get(o, "k")); print(get(base, "k")); print(equal(prototype(o), base)))"),
            "5 nil 1");
}

TEST(Reentry, DefineReadsItsDescriptorFieldByField) {
  EXPECT_EQ(transcript(R"(
      o = object()
      define(o, "k", proxy(object(), object("get", fn(print(arg(1)), gc(), if(equal(arg(1), "value"), string(1))))))
      print(to_json(describe(o, "k"))))"),
            R"(value get set {"value":"x"})");
}

TEST(Reentry, DefineAllReadsEveryDescriptorBeforeItDefinesAny) {
  EXPECT_EQ(transcript(R"(
      o = object(); all = object("a", object("value", string(1)))
      accessor(all, "b", fn(print(size(o)), delete(all, "a"), gc(), object("value", string(2))))
      print(to_json(define_all(o, all))))"),
            R"(0 {"a":"x","b":"xx"})");
}

TEST(Reentry, AProxyRunsItsTrapsAndForwardsTheRest) {
  EXPECT_EQ(transcript(R"(
      o = object(); plain = proxy(o, object()); set(plain, "a", 1); print(get(plain, "a"))
      p = proxy(o, object("set", fn(set(arg(0), arg(1), add(arg(2), 1))), "describe", fn("d"), "define", fn(1)))
      set(p, "a", 2); print(get(p, "a")); print(describe(p, "a"))
      try(define(p, "b", o), print("undefined")); revoke(p); get(p, "a"))"),
            "1 3 d undefined [TypeError: the proxy has been revoked]");
}

TEST(Reentry, AReviverSeesChildrenFirstAndEachValueAsItWasParsed) {
  EXPECT_EQ(transcript(R"(
      print(to_json(parse_json("{\"a\":[\"p\"],\"b\":\"q\"}", fn(
        print(to_json(arg(3))), if(equal(arg(0), "a"), do(set(arg(2), "b", 7), gc()), arg(1)))))))"),
            R"("p" ["p"] "q" {"b":7} {"b":7})");
}

TEST(Reentry, EachShowsASnapshot) {
  EXPECT_EQ(
      transcript("a = array(string(1), string(2)); each(a, fn(resize(a, 0), gc(), key(), print(arg(0))))"),
      "x xx");
}

TEST(Reentry, SortIsStableAndKeepsEveryElementWhateverTheComparatorDoes) {
  EXPECT_EQ(transcript(R"(
      print(to_json(sort(array("b", 3, "a", -1))))
      print(to_json(sort(array("bb", "c", "aa", "d"), fn(less(size(arg(0)), size(arg(1)))))))
      a = array(string(1), string(2), string(3)); print(to_json(sort(sort(a, fn(resize(a, 0), gc(), key()))))))"),
            R"([-1,3,"a","b"] ["c","d","bb","aa"] ["x","xx","xxx"])");
}

struct Pair : Cell {
  static constexpr std::string_view type_name = "pair";
  Pair(Value left, Value right) : first(left), second(right) {}
  void trace(Tracer& tracer) const {
    tracer.visit(first);
    tracer.visit(second);
  }
  Member first, second;
};

TEST(Embedder, AddsATypeAndItsFunctionsToBothExecutorsAndTheReference) {
  StandardFunctions functions;
  functions.add("pair(any, any?) -> pair", "Two values.",
                [](Call& call) { return Value(call.heap.make<Pair>(test_site, call[0], call[1])); });
  functions.add("first(pair) -> any", "", [](Call& call) { return call.as<Pair>(0).first.get(); });
  EXPECT_EQ(transcript("p = pair(string(3)); gc(); key(); print(p); print(first(p)); first(object())",
                       {&functions}),
            "<pair> xxx [TypeError: operand 1 of first: expected pair, got object]");
  EXPECT_THAT(functions.reference(), testing::HasSubstr("| `pair(any, any?) -> pair` | Two values. |"));
}

TEST(Embedder, IsToldOfABadSignatureOrANameThatIsTaken) {
  StandardFunctions functions;
  for (const char* signature :
       {"f", "f()", "(any) -> nil", "f(,) -> nil", "f(any..., any) -> nil", "gc() -> nil"}) {
    EXPECT_THROW(functions.add(signature, "", nullptr), std::invalid_argument) << signature;
  }
}

TEST(Embedder, CanRunAProgramAgainAfterARefusalWithItsGlobalsKept) {
  for (const ExecutorKind kind : executors) {
    Script script("ceiling 64KiB\nif(a, print(size(a)), do(a = array(), repeat(1000000, push(a, 1))))");
    EXPECT_EQ(script.run(kind).ending, Ending::refusal);
    EXPECT_EQ(script.run(kind).ending, Ending::completes);
    EXPECT_EQ(script.output, "4096");
  }
}

}  // namespace
}  // namespace coalmine
