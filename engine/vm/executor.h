// What the two executors share: their stacks, the frame of a call, the call of a native function, and every
// step that allocates. They differ only in how they get from one of these to the next.
#pragma once

#include <memory>
#include <span>

#include "engine/vm/call.h"
#include "engine/vm/closure.h"
#include "engine/vm/stack_account.h"

namespace coalmine {

class Executor : private RootSource {
 public:
  ~Executor() override;

  virtual ExecutorKind kind() const = 0;

  // Calls a closure from native code. It roots the function and the arguments, but not the result.
  Value call(Value function, std::span<const Value> arguments);
  // For Runtime::run.
  void run_program();
  void shrink_stacks();

  // Call it on the new thread, while the executor is idle. The runtime moves with it.
  void move_to(ThreadStacks& thread);

  const Expr* current_call() const;
  const StackAccount& account() const { return account_; }
  void show_values(const ValueVisitor& visit) const;

 protected:
  struct Frame {
    const Closure* closure;  // null for the program itself
    const void* resume;      // for the bytecode executor
  };

  // The height of each stack, to go back to after an error.
  struct Mark {
    std::uint32_t temporaries, arguments, locals, frames, records, contexts;
  };

  struct Handler {
    Mark mark;
    const void* target;
  };

  explicit Executor(Runtime& runtime);

  // Runs the routine of the frame that has just been pushed, and pops the frame.
  virtual Value run_frame(const Routine& routine) = 0;

  // Makes room without collecting or throwing. Any debt waits for the next checkpoint.
  template <typename T>
  void reserve(Stack<T>& stack, std::size_t count) {
    if (!stack.has_room(count)) [[unlikely]]
      grow(stack, count);
  }
  template <typename T>
  void push(Stack<T>& stack, const T& entry) {
    if (stack.is_full()) [[unlikely]]
      grow(stack, 1);
    stack.push(entry);
  }

  // Moves the arguments to their own stack, and leaves nil behind.
  void push_frame(const Expr* site, const Closure* closure, const Routine& routine, Value* arguments,
                  std::uint32_t count, const void* resume) {
    reserve(arguments_, count);
    for (Value* slot = arguments_.extend(count); slot != arguments_.top();)
      *slot++ = std::exchange(*arguments++, {});
    if (routine.locals > 0) {
      reserve(locals_, routine.locals);
      std::fill_n(locals_.extend(routine.locals), routine.locals, Value());
    }
    push(frames_, {closure, resume});
    push(thread_->records, {site});
    push(thread_->contexts, {count, routine.locals});
  }

  Frame pop_frame() {
    const Context context = thread_->contexts.pop();
    thread_->records.drop(1);
    arguments_.drop(context.arguments);
    locals_.drop(context.locals);
    return frames_.pop();
  }

  // The operands are the `count` temporaries from `first` on.
  Value call_native(const Expr& call, std::size_t first, std::size_t count) {
    begin_step(call, true);
    Call native(runtime_, *call.function, temporaries_, first, count);
    const Value result = call.function->run(native);
    result.expect_live(Use::returned);
    thread_->records.drop(1);
    return result;
  }

  // A guest safe point: before each top-level statement, each round of a loop and each closure's body.
  void checkpoint(const Expr& at) {
    if (heap_.budget().checkpoint_due()) [[unlikely]]
      checkpoint_slowly(at);
  }
  void statement_boundary(const Expr& statement);

  Value& local(std::uint32_t index) const { return (locals_.top() - thread_->contexts.back().locals)[index]; }
  Box& box(Variable variable) const;
  Value argument(const Expr& at, Value index);
  Value argument(std::uint64_t index) const {
    const std::uint32_t count = thread_->contexts.back().arguments;
    return index < count ? (arguments_.top() - count)[index] : Value();
  }

  const Closure& closure_in(const Expr* at, Value callee) {
    const Closure* closure = callee.as<Closure>();
    if (closure == nullptr) [[unlikely]]
      reject(at, callee, "call needs a function");
    return *closure;
  }
  // Throws a TypeError. `at` is null for a native caller, whose record is on the stack already.
  [[noreturn]] void reject(const Expr* at, Value value, std::string_view wanted);

  [[noreturn]] void raise(const Expr& at, Value thrown);

  void box_locals(const Routine& routine);
  Value make_closure(const Expr& at);
  Value make_object(const Expr& at);
  // The store roots its own operands.
  void put_in_literal(const Expr& at, Value object, Value key, Value value);

  Mark mark() const;
  // Unwinds to the mark, and gives the error as guest code sees it. Nothing holds the result.
  Value recover(const GuestError& error, const Mark& mark);

  Runtime& runtime_;
  Heap& heap_;
  ThreadStacks* thread_;
  Stack<Value> temporaries_;  // registers, or the operands that the tree executor has evaluated
  Stack<Value> arguments_;
  Stack<Value> locals_;
  Stack<Frame> frames_;
  Stack<Handler> handlers_;
  StackAccount account_;

 private:
  // Pushes a call record for a step that may consult the budget.
  void begin_step(const Expr& at, bool is_native_call = false) {
    push(thread_->records, {&at});
    if (checked_build && heap_.seam() != nullptr) heap_.seam()->step_began(is_native_call);
    guest_ran();
  }
  void guest_ran() {
    heap_.budget().guest_ran();
    if (checked_build && heap_.seam() != nullptr) heap_.seam()->guest_ran();
  }

  void grow(RawStack& stack, std::size_t more_entries);
  void checkpoint_slowly(const Expr& at);
  Value enter(const Closure* closure, const Routine& routine, std::span<const Value> arguments);
  void unwind_to(const Mark& mark);
  void return_to(Executor* outer);
  void note_trace(EngineError& error) const;
  void trace(Tracer& tracer) const override;
  void shed() override;
};

std::unique_ptr<Executor> make_executor(Runtime& runtime, ExecutorKind kind);
std::unique_ptr<Executor> make_tree_executor(Runtime& runtime);
std::unique_ptr<Executor> make_bytecode_executor(Runtime& runtime);

}  // namespace coalmine
