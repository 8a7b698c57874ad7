// A program, its heap and its globals: what the host runs, and what native functions are given.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/heap/roots.h"
#include "engine/vm/native_stack.h"
#include "engine/vm/program.h"
#include "engine/vm/thread_stacks.h"

namespace coalmine {

class Executor;
struct Bytecode;

struct RuntimeOptions {
  HeapOptions heap;
  ThreadStacks* thread = nullptr;                // null: stacks of the runtime's own
  std::uint64_t max_depth = 0;                   // of guest calls; 0: only the ceiling limits it
  std::function<void(std::string_view)> output;  // a line from `print`; empty: standard output
};

// The options that a scenario's header asks for.
RuntimeOptions options_for(const Header& header);

// How an entry from the host ended.
struct Outcome {
  Ending ending = Ending::completes;
  std::string message;
  std::optional<Refusal> refusal;
  std::vector<std::string> trace;  // at most 100 calls, innermost first
  int line = 0;
};

// A value that guest code threw. The exception is not a root.
struct Thrown : GuestError {
  explicit Thrown(Value thrown) : GuestError("a value was thrown"), value(thrown) {}
  Value value;
};

class Runtime {
 public:
  // The program must outlive the runtime.
  explicit Runtime(const Program& program, RuntimeOptions options = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  // Runs the program. Globals keep their values from one run to the next.
  Outcome run(ExecutorKind kind);
  Outcome run(Executor& executor);
  // Calls a closure as a new entry from the host, as a finalizer does: no error gets out.
  Outcome enter(Value function, std::span<const Value> arguments);

  // For native functions. It roots the function and the arguments, but not the result.
  Value call(Value function, std::initializer_list<Value> arguments);
  Executor& executor() const { return *running_; }

  Heap& heap() { return heap_; }
  const Program& program() const { return program_; }
  ThreadStacks& thread() const { return *thread_; }
  NativeStack& native_stack() { return native_stack_; }
  const Bytecode& bytecode();

  Value* globals() { return roots_.globals.data(); }
  Value constant(std::size_t index) const { return roots_.constants[index]; }
  // Nil if the program has no such global.
  Value global(std::string_view name) const;

  // What a handler sees. It may allocate, and does not throw a GuestError.
  Value value_of(const GuestError& error);

  void print(std::string_view line);
  // What happens from here on may differ between executors and schedules, as after a refusal.
  void mark_timing_dependent() { timing_dependent_ = true; }
  bool is_timing_dependent() const { return timing_dependent_; }

  // The innermost call, or null outside any.
  const Expr* current_call() const;
  // What the executors' stacks should be charged, from their capacities.
  std::size_t stack_bytes() const;

  // State that a group of native functions keeps for each runtime. It is made from the runtime on first use.
  template <typename State>
  State& state() {
    static const char key = 0;
    for (const auto& [owner, held] : states_) {
      if (owner == &key) return *static_cast<State*>(held.get());
    }
    return *static_cast<State*>(states_.emplace_back(&key, std::make_shared<State>(*this)).second.get());
  }

 private:
  friend class Executor;

  struct Roots : RootSource {
    explicit Roots(Heap& heap) : RootSource(heap) {}
    void trace(Tracer& tracer) const override;

    std::vector<Value> globals;
    std::vector<Value> constants;
    Value range_error;  // made in advance, so that refusing needs no room
  };

  void load();
  Outcome as_entry(const std::function<void()>& guest);
  Outcome outcome_of(const GuestError& error) const;

  const Program& program_;
  RuntimeOptions options_;
  std::optional<ThreadStacks> own_thread_;
  ThreadStacks* thread_;
  Heap heap_;
  Roots roots_;
  NativeStack native_stack_;
  std::unique_ptr<Bytecode> bytecode_;
  std::vector<std::pair<const void*, std::shared_ptr<void>>> states_;
  std::vector<const Executor*> executors_;
  Executor* running_ = nullptr;
  ExecutorKind last_kind_ = ExecutorKind::bytecode;
  std::optional<RangeError> last_range_error_;
  int error_line_ = 0;
  bool timing_dependent_ = false;
};

}  // namespace coalmine
