// Program tree to register code. An expression compiled into a register uses only that one and those above
// it, and leaves the ones above it holding no cell.
#include <algorithm>

#include "engine/vm/bytecode.h"

namespace coalmine {
namespace {

class Compiler {
 public:
  Compiler(std::vector<Instruction>& code, const Routine& routine) : code_(code), routine_(routine) {}

  Bytecode::Entry compile_routine() {
    const std::size_t start = code_.size();
    if (routine_.index == 0) {
      for (const Expr& statement : routine_.source->operands) {
        emit(Op::statement, 0, 0, &statement);
        discard(statement, 0);
      }
    } else {
      if (!routine_.boxed_locals.empty()) emit(Op::box_locals, 0, 0, routine_.source);
      sequence(routine_.source->operands, 0);
    }
    emit(Op::finish, 0);
    for (std::size_t i = start; i < code_.size(); ++i) {
      code_[i].a -= registers_;
      code_[i].registers = registers_;
    }
    return {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(registers_)};
  }

 private:
  std::size_t emit(Op op, int a, std::int64_t b = 0, const Expr* expr = nullptr, Value value = {}) {
    registers_ = std::max(registers_, a + 1);
    code_.push_back({op, a, static_cast<std::int32_t>(b), 0, value, expr});
    return code_.size() - 1;
  }
  void load(int to, Value value = {}) { emit(Op::load, to, 0, nullptr, value); }
  void aim_here(std::size_t jump) { code_[jump].b = static_cast<std::int32_t>(code_.size() - jump); }

  void compile(const Expr& expr, int to) {
    switch (expr.kind) {
      case Expr::Kind::value: return load(to, expr.value);
      case Expr::Kind::constant: emit(Op::constant, to, expr.value.as_integer()); return;
      case Expr::Kind::read: return access(expr, to, Op::get_global, Op::get_local, Op::get_box);
      case Expr::Kind::assign: compile(expr.operands[0], to); return assign(expr, to);
      case Expr::Kind::call: return compile_call(expr, to);
    }
  }

  void discard(const Expr& expr, int to) {
    compile(expr, to);
    if (expr.kind == Expr::Kind::assign && expr.variable.place == Variable::Place::global) {
      code_.back().op = Op::move_global;
    } else if (expr.form != Form::repeat) {
      load(to);
    }
  }

  void sequence(std::span<const Expr> body, int to) {
    if (body.empty()) return load(to);
    for (const Expr& expr : body.first(body.size() - 1)) discard(expr, to);
    compile(body.back(), to);
  }

  void access(const Expr& expr, int reg, Op global, Op local, Op boxed) {
    const std::int64_t index = expr.variable.index;
    switch (expr.variable.place) {
      case Variable::Place::none: break;
      case Variable::Place::global: emit(global, reg, index); break;
      case Variable::Place::local: emit(local, reg, index - routine_.locals); break;
      default: emit(boxed, reg, 0, &expr);
    }
  }
  void assign(const Expr& expr, int from) { access(expr, from, Op::set_global, Op::set_local, Op::set_box); }

  void compile_operands(const Expr& expr, int to) {
    for (const Expr& operand : expr.operands) compile(operand, to++);
  }

  void compile_call(const Expr& expr, int to) {
    const std::span<const Expr> operands = expr.operands;
    switch (expr.form) {
      case Form::native: return native(expr, to);
      case Form::repeat: return repeat(expr, to);
      case Form::branch: return branch(expr, to);
      case Form::attempt: return operands.size() == 3 ? attempt_with_cleanup(expr, to) : attempt(expr, to);
      case Form::function: emit(Op::closure, to, 0, &expr); return;
      case Form::call:
        compile_operands(expr, to);
        emit(Op::call, to, std::ssize(operands) - 1, &expr);
        return;
      case Form::raise:
        compile(operands[0], to);
        emit(Op::raise, to, 0, &expr);
        return;
      case Form::argument:
        if (is_small_integer(operands[0])) {
          emit(Op::get_argument, to, operands[0].value.as_integer());
        } else {
          compile(operands[0], to);
          emit(Op::argument, to, 0, &expr);
        }
        return;
      case Form::literal:
        emit(Op::object, to, 0, &expr);
        for (std::size_t i = 0; i < operands.size(); i += 2) {
          compile(operands[i], to + 1);
          compile(operands[i + 1], to + 2);
          emit(Op::put, to, 0, &expr);
        }
        return;
      default: return sequence(operands, to);
    }
  }

  static bool is_small_integer(const Expr& expr) {
    return expr.kind == Expr::Kind::value && expr.value.is_integer() &&
           std::abs(expr.value.as_integer()) < INT32_MAX;
  }

  void native(const Expr& expr, int to) {
    const Shortcut shortcut = expr.function->shortcut;
    if (shortcut == Shortcut::none) {
      compile_operands(expr, to);
      emit(Op::native, to, std::ssize(expr.operands), &expr);
      return;
    }
    const auto variant_of = [&](Op add) {
      return static_cast<Op>(static_cast<int>(add) + static_cast<int>(shortcut) - 1);
    };
    const std::size_t first = shortcut == Shortcut::add && planted(Fault::operands_reordered) ? 1 : 0;
    const Expr& second = expr.operands[1 - first];
    compile(expr.operands[first], to);
    if (is_small_integer(second)) {
      registers_ = std::max(registers_, to + 2);  // the native function wants both in registers
      emit(variant_of(Op::add_value), to, 0, &expr, second.value);
    } else {
      compile(second, to + 1);
      emit(variant_of(Op::add), to, 0, &expr);
    }
  }

  void repeat(const Expr& expr, int to) {
    compile(expr.operands[0], to);
    const std::size_t begin = emit(Op::begin_loop, to, 0, &expr);
    for (const Expr& statement : expr.operands.subspan(1)) discard(statement, to + 1);
    aim_here(begin);
    emit(Op::loop, to, static_cast<std::int64_t>(begin + 1) - std::ssize(code_), &expr);
  }

  void branch(const Expr& expr, int to) {
    compile(expr.operands[0], to);
    const std::size_t to_else = emit(Op::jump_if_false, to);
    compile(expr.operands[1], to);
    if (expr.operands.size() == 2) return aim_here(to_else);
    const std::size_t to_end = emit(Op::jump, to);
    aim_here(to_else);
    compile(expr.operands[2], to);
    aim_here(to_end);
  }

  void attempt(const Expr& expr, int to) {
    const std::size_t to_handler = emit(Op::push_handler, to);
    compile(expr.operands[0], to);
    const std::size_t to_end = emit(Op::pop_handler, to);
    aim_here(to_handler);
    assign(expr, to);
    load(to);
    compile(expr.operands[1], to);
    if (expr.variable.place != Variable::Place::none) {
      load(to + 1);
      assign(expr, to + 1);
    }
    aim_here(to_end);
  }

  void attempt_with_cleanup(const Expr& expr, int to) {
    const std::size_t on_error = emit(Op::push_handler, to);
    attempt(expr, to);
    load(to + 1);
    const std::size_t to_cleanup = emit(Op::pop_handler, to);
    aim_here(on_error);
    load(to + 1, Value::integer(1));
    aim_here(to_cleanup);
    discard(expr.operands[2], to + 2);
    emit(Op::raise_if, to, 0, &expr);
  }

  std::vector<Instruction>& code_;
  const Routine& routine_;
  int registers_ = 1;
};

}  // namespace

Bytecode::Bytecode(const Program& program) {
  code.reserve(128);
  entries.reserve(program.routines().size());
  for (const Routine& routine : program.routines())
    entries.push_back(Compiler(code, routine).compile_routine());
}

}  // namespace coalmine
