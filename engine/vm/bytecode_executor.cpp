// The register VM. A call from guest code to guest code does not recurse on the native stack.
#include "engine/vm/bytecode.h"
#include "engine/vm/executor.h"

namespace coalmine {
namespace {

class BytecodeExecutor final : public Executor {
 public:
  explicit BytecodeExecutor(Runtime& runtime) : Executor(runtime), bytecode_(runtime.bytecode()) {}
  ExecutorKind kind() const override { return ExecutorKind::bytecode; }

 private:
  Value run_frame(const Routine& routine) override {
    const std::size_t outer_handlers = handlers_.size();
    const Instruction* next = open_registers(routine);
    if (routine.index != 0) checkpoint(*routine.source);
    while (true) {
      try {
        return dispatch(next);
      } catch (const GuestError& error) {
        if (handlers_.size() == outer_handlers) throw;
        next = enter_handler(error);
      } catch (const MemoryLimitError& error) {
        if (handlers_.size() == outer_handlers || !planted(Fault::try_catches_gate)) throw;
        next = enter_handler(RangeError(error.refusal));
      }
    }
  }

  // Returns the routine's first instruction.
  const Instruction* open_registers(const Routine& routine) {
    const Bytecode::Entry entry = bytecode_.entries[routine.index];
    reserve(temporaries_, entry.registers);
    Value* slot = temporaries_.extend(entry.registers);
    // A finished frame leaves its result behind, above the part of the stack that is marked.
    if (planted(Fault::stale_register) && slot == last_result_) ++slot;
    while (slot != temporaries_.top()) *opaque(slot++) = {};
    return &bytecode_.code[entry.start];
  }

  const Instruction* enter_handler(const GuestError& error) {
    const Handler handler = handlers_.pop();
    const auto& pushed = *static_cast<const Instruction*>(handler.target);
    Value* const top = &temporaries_[handler.mark.temporaries];
    std::fill(top + pushed.a, top, Value());
    const Value thrown = recover(error, handler.mark);
    temporaries_.top()[pushed.a] = thrown;
    return &pushed + pushed.b;
  }

  void native(const Instruction& at, std::size_t count) {
    const Value result = call_native(*at.expr, temporaries_.size() + at.a, count);
    Value* const first = temporaries_.top() + at.a;
    for (std::size_t i = 1; i < count; ++i) *opaque(first + i) = {};
    *first = result;
  }

  // Does integer arithmetic on tagged values, and leaves the rest, overflow too, to the native function.
  template <Shortcut shortcut>
  Value* arithmetic(const Instruction& at, Value* top, Value right) {
    const std::int64_t a = top[at.a].bits();
    const std::int64_t b = right.bits();
    std::int64_t result = Value::integer(a < b ? 1 : 0).bits();
    const bool overflows = shortcut == Shortcut::add
                               ? __builtin_add_overflow(a, b - 1, &result)
                               : shortcut == Shortcut::subtract && __builtin_sub_overflow(a, b - 1, &result);
    if ((a & b & 1) != 0 && !overflows) [[likely]] {
      top[at.a] = Value::from_bits(result);
      return top;
    }
    top[at.a + 1] = right;
    native(at, 2);
    return temporaries_.top();
  }

  // Keeps the compiler from turning a loop over two or three registers into a call to memset.
  static Value* opaque(Value* pointer) {
    asm("" : "+r"(pointer));
    return pointer;
  }

  Value dispatch(const Instruction* next);

  const Bytecode& bytecode_;
  // The one register that the planted fault may leave as it was: it is initialised.
  const Value* last_result_ = nullptr;
};

// Whatever may consult the budget may also move the stacks, so `top` is read again after it.
Value BytecodeExecutor::dispatch(const Instruction* next) {
  Value* const globals = runtime_.globals();
  Value* top = temporaries_.top();
  while (true) {
    const Instruction& at = *next++;
    Value& reg = top[at.a];
    switch (at.op) {
      case Op::load: reg = at.value; continue;
      case Op::constant: reg = runtime_.constant(at.b); continue;
      case Op::get_global: reg = globals[at.b]; continue;
      case Op::set_global: globals[at.b] = reg; continue;
      case Op::move_global: globals[at.b] = std::exchange(reg, {}); continue;
      case Op::get_local: reg = locals_.top()[at.b]; continue;
      case Op::set_local: locals_.top()[at.b] = reg; continue;
      case Op::get_box: reg = box(at.expr->variable).value; continue;
      case Op::set_box: box(at.expr->variable).value = reg; continue;
      case Op::get_argument: reg = argument(static_cast<std::uint32_t>(at.b)); continue;
      case Op::argument: reg = argument(*at.expr, reg); continue;
      case Op::add: top = arithmetic<Shortcut::add>(at, top, top[at.a + 1]); continue;
      case Op::subtract: top = arithmetic<Shortcut::subtract>(at, top, top[at.a + 1]); continue;
      case Op::less: top = arithmetic<Shortcut::less>(at, top, top[at.a + 1]); continue;
      case Op::add_value: top = arithmetic<Shortcut::add>(at, top, at.value); continue;
      case Op::subtract_value: top = arithmetic<Shortcut::subtract>(at, top, at.value); continue;
      case Op::less_value: top = arithmetic<Shortcut::less>(at, top, at.value); continue;
      case Op::jump: next = &at + at.b; continue;
      case Op::jump_if_false:
        if (!std::exchange(reg, {}).is_true()) next = &at + at.b;
        continue;
      case Op::begin_loop:
        if (!reg.is_integer()) reject(at.expr, reg, "repeat needs an integer");
        next = &at + at.b;
        continue;
      case Op::loop:
        if (reg.as_integer() <= 0) {
          reg = {};
          continue;
        }
        reg = Value::from_bits(reg.bits() - 2);
        next = &at + at.b;
        checkpoint(*at.expr);
        break;
      case Op::statement: statement_boundary(*at.expr); break;
      case Op::box_locals: box_locals(*at.expr->routine); break;
      case Op::closure:
      case Op::object: {
        const Value made = at.op == Op::closure ? make_closure(*at.expr) : make_object(*at.expr);
        temporaries_.top()[at.a] = made;
        break;
      }
      case Op::put:
        put_in_literal(*at.expr, reg, std::exchange(top[at.a + 1], {}), std::exchange(top[at.a + 2], {}));
        break;
      case Op::native: native(at, at.b); break;
      case Op::call: {
        const Closure& closure = closure_in(at.expr, std::exchange(reg, {}));
        const Routine& routine = closure.routine;
        push_frame(at.expr, &closure, routine, &reg + 1, at.b, &at);
        next = open_registers(routine);
        checkpoint(*routine.source);
        break;
      }
      case Op::finish: {
        const Value result = reg;
        if (planted(Fault::stale_register)) last_result_ = &reg;
        temporaries_.drop(at.registers);
        const auto* const call = static_cast<const Instruction*>(pop_frame().resume);
        if (call == nullptr) return result;
        temporaries_.top()[call->a] = result;
        next = call + 1;
        break;
      }
      case Op::push_handler: push(handlers_, {mark(), &at}); continue;
      case Op::pop_handler:
        handlers_.drop(1);
        next = &at + at.b;
        continue;
      case Op::raise_if:
        if (!top[at.a + 1].is_true()) continue;
        [[fallthrough]];
      case Op::raise: raise(*at.expr, reg);
      default: __builtin_unreachable();
    }
    top = temporaries_.top();
  }
}

}  // namespace

std::unique_ptr<Executor> make_bytecode_executor(Runtime& runtime) {
  return std::make_unique<BytecodeExecutor>(runtime);
}

}  // namespace coalmine
