// Walks the program tree, recursing on the native stack.
#include "engine/vm/executor.h"

namespace coalmine {
namespace {

const RootSites<1> literal_roots{"tree-literal", {"base"}};
const RootSites<1> key_roots{"tree-literal", {"key"}};
const RootSites<1> thrown_roots{"tree-cleanup", {"thrown"}};
const RootSites<1> result_roots{"tree-cleanup", {"result"}};

class TreeExecutor final : public Executor {
 public:
  explicit TreeExecutor(Runtime& runtime) : Executor(runtime) {}
  ExecutorKind kind() const override { return ExecutorKind::tree; }

 private:
  Value run_frame(const Routine& routine) override {
    Value result;
    if (routine.index == 0) {
      for (const Expr& statement : routine.source->operands) {
        statement_boundary(statement);
        evaluate(statement);
      }
    } else {
      checkpoint(*routine.source);
      if (!routine.boxed_locals.empty()) box_locals(routine);
      result = evaluate_all(routine.source->operands);
    }
    pop_frame();
    return result;
  }

  Value evaluate_all(std::span<const Expr> body) {
    Value last;
    for (const Expr& expr : body) last = evaluate(expr);
    return last;
  }

  Value evaluate(const Expr& expr) {
    switch (expr.kind) {
      case Expr::Kind::value: return expr.value;
      case Expr::Kind::constant: return runtime_.constant(expr.value.as_integer());
      case Expr::Kind::read: return read(expr.variable);
      default: break;
    }
    const std::size_t depth = native_stack_.descend();
    const Value result = evaluate_nested(expr);
    native_stack_.return_to(depth);
    return result;
  }

  Value evaluate_nested(const Expr& expr) {
    const std::span<const Expr> operands = expr.operands;
    if (expr.kind == Expr::Kind::assign) return assign(expr.variable, evaluate(operands[0]));
    switch (expr.form) {
      case Form::native: return native(expr);
      case Form::call: return call_closure(expr);
      case Form::repeat: return repeat(expr);
      case Form::attempt: return operands.size() == 3 ? attempt_with_cleanup(expr) : attempt(expr);
      case Form::literal: return literal(expr);
      case Form::function: return make_closure(expr);
      case Form::argument: return argument(expr, evaluate(operands[0]));
      case Form::raise: raise(expr, evaluate(operands[0]));
      case Form::branch:
        if (evaluate(operands[0]).is_true()) return evaluate(operands[1]);
        return operands.size() == 3 ? evaluate(operands[2]) : Value();
      default: return evaluate_all(operands);
    }
  }

  Value read(Variable variable) const {
    if (variable.place == Variable::Place::global) return runtime_.globals()[variable.index];
    return variable.place == Variable::Place::local ? local(variable.index) : box(variable).value.get();
  }

  Value assign(Variable variable, Value value) {
    value.expect_live(Use::stored);
    switch (variable.place) {
      case Variable::Place::none: break;
      case Variable::Place::global: runtime_.globals()[variable.index] = value; break;
      case Variable::Place::local: local(variable.index) = value; break;
      default: box(variable).value = value;
    }
    return value;
  }

  // Returns where the first one is.
  std::size_t push_operands(const Expr& expr) {
    const std::size_t first = temporaries_.size();
    for (const Expr& operand : expr.operands) {
      const Value value = evaluate(operand);
      value.expect_live(Use::stored);
      push(temporaries_, value);
    }
    return first;
  }

  Value native(const Expr& expr) {
    const std::size_t first = push_operands(expr);
    const Value result = call_native(expr, first, expr.operands.size());
    temporaries_.truncate(first);
    return result;
  }

  Value call_closure(const Expr& expr) {
    const std::size_t first = push_operands(expr);
    const Closure& closure = closure_in(&expr, temporaries_[first]);
    push_frame(&expr, &closure, closure.routine, &temporaries_[first + 1], expr.operands.size() - 1, &expr);
    temporaries_.truncate(first);
    return run_frame(closure.routine);
  }

  Value repeat(const Expr& expr) {
    const Value count = evaluate(expr.operands[0]);
    if (!count.is_integer()) reject(&expr, count, "repeat needs an integer");
    for (std::int64_t left = count.as_integer(); left > 0; --left) {
      checkpoint(expr);
      evaluate_all(expr.operands.subspan(1));
    }
    return {};
  }

  [[gnu::noinline]] Value literal(const Expr& expr) {
    const Value base = make_object(expr);
    const RootFrame base_root(heap_, literal_roots, base);
    for (std::size_t i = 0; i < expr.operands.size(); i += 2) {
      const Value key = evaluate(expr.operands[i]);
      const Value value = evaluate_holding(key_roots, key, expr.operands[i + 1]);
      put_in_literal(expr, base, key, value);
    }
    return base;
  }

  Value evaluate_holding(const RootSites<1>& site, Value held, const Expr& expr) {
    const RootFrame root(heap_, site, held);
    return evaluate(expr);
  }

  // Returns whether the body threw, and leaves its result or the thrown value in `outcome`.
  template <typename Body>
  bool throws(Value& outcome, Body body) {
    const Mark before = mark();
    const auto recover_from = [&, depth = native_stack_.depth()](const GuestError& error) {
      native_stack_.return_to(depth);
      return recover(error, before);
    };
    try {
      outcome = body();
      return false;
    } catch (const GuestError& error) {
      outcome = recover_from(error);
    } catch (const MemoryLimitError& error) {
      if (!planted(Fault::try_catches_gate)) throw;
      outcome = recover_from(RangeError(error.refusal));
    }
    return true;
  }

  [[gnu::noinline]] Value attempt(const Expr& expr) {
    Value outcome;
    if (!throws(outcome, [&] { return evaluate(expr.operands[0]); })) return outcome;
    assign(expr.variable, outcome);
    const Value result = evaluate(expr.operands[1]);
    assign(expr.variable, {});
    return result;
  }

  [[gnu::noinline]] Value attempt_with_cleanup(const Expr& expr) {
    Value outcome;
    const bool threw = throws(outcome, [&] { return attempt(expr); });
    evaluate_holding(threw ? thrown_roots : result_roots, outcome, expr.operands[2]);
    if (threw) raise(expr, outcome);
    outcome.expect_live(Use::returned);
    return outcome;
  }

  NativeStack& native_stack_ = runtime_.native_stack();
};

}  // namespace

std::unique_ptr<Executor> make_tree_executor(Runtime& runtime) {
  return std::make_unique<TreeExecutor>(runtime);
}

}  // namespace coalmine
