#include "engine/vm/executor.h"

#include <fmt/core.h>

#include <array>

#include "engine/values/display.h"
#include "engine/values/object.h"

namespace coalmine {
namespace {

const ConsultSite closure_site{"closure"};
const ConsultSite box_site{"box"};
const RootSite temporaries_root{"executor.temporaries"};
const RootSite arguments_root{"executor.arguments"};
const RootSite locals_root{"executor.locals"};
const RootSite running_root{"executor.running-closure"};
const RootSite caller_root{"executor.caller-closure"};

constexpr std::size_t max_trace = 100;
constexpr std::size_t levels_per_entry = 2;  // the frames of a native function, and those of an executor

}  // namespace

std::unique_ptr<Executor> make_executor(Runtime& runtime, ExecutorKind kind) {
  return kind == ExecutorKind::tree ? make_tree_executor(runtime) : make_bytecode_executor(runtime);
}

Executor::Executor(Runtime& runtime)
    : RootSource(runtime.heap()),
      runtime_(runtime),
      heap_(runtime.heap()),
      thread_(&runtime.thread()),
      account_(heap_) {
  for (RawStack* stack :
       std::initializer_list<RawStack*>{&temporaries_, &arguments_, &locals_, &frames_, &handlers_}) {
    account_.open(*stack, false);
  }
  account_.open(thread_->records, true);
  account_.open(thread_->contexts, true);
  runtime_.executors_.push_back(this);
}

Executor::~Executor() {
  account_.close();
  std::erase(runtime_.executors_, this);
}

void Executor::move_to(ThreadStacks& thread) {
  if (&thread == thread_) return;
  account_.leave_thread();
  runtime_.thread_ = thread_ = &thread;
  account_.open(thread.records, true);
  account_.open(thread.contexts, true);
}

void Executor::trace(Tracer& tracer) const {
  tracer.visit_root(temporaries_root, temporaries_.entries());
  tracer.visit_root(arguments_root, arguments_.entries());
  tracer.visit_root(locals_root, locals_.entries());
  for (const Frame& frame : frames_.entries()) {
    tracer.visit_root(&frame == &frames_.back() ? running_root : caller_root, Value(frame.closure));
  }
}

void Executor::show_values(const ValueVisitor& visit) const {
  visit("executor.temporaries", temporaries_.entries());
  visit("executor.arguments", arguments_.entries());
  visit("executor.locals", locals_.entries());
  for (const Frame& frame : frames_.entries()) visit("executor.frames", std::array{Value(frame.closure)});
}

void Executor::grow(RawStack& stack, std::size_t more_entries) {
  // Half of a frame is in place, and what is about to be pushed is on no stack.
  const NoCollectionScope no_collection(heap_);
  account_.grow(stack, more_entries);
}

void Executor::shed() { runtime_.running_ == this ? shrink_stacks() : account_.shrink(false); }

void Executor::shrink_stacks() {
  account_.shrink(true);
  runtime_.native_stack().shrink();
}

void Executor::run_program() { enter(nullptr, runtime_.program().routines().front(), {}); }

Value Executor::call(Value function, std::span<const Value> arguments) {
  const Closure& closure = closure_in(nullptr, function);
  for (const Value argument : arguments) argument.expect_live(Use::read);
  const Value result = enter(&closure, closure.routine, arguments);
  guest_ran();
  return result.loaded();
}

Value Executor::enter(const Closure* closure, const Routine& routine, std::span<const Value> arguments) {
  const Mark before = mark();
  const std::size_t handlers_before = handlers_.size();
  Executor* const outer = std::exchange(runtime_.running_, this);
  if (runtime_.options_.max_depth != 0) heap_.budget().request_checkpoint();
  try {
    reserve(temporaries_, arguments.size());
    std::copy(arguments.begin(), arguments.end(), temporaries_.top());
    push_frame(routine.source, closure, routine, temporaries_.top(), arguments.size(), nullptr);
    // Only now are the closure and its arguments rooted.
    const NativeStack::Level level(runtime_.native_stack(), levels_per_entry);
    if (planted(Fault::callback_releases_caller)) NurseryScope::unpin_all(heap_);
    const Value result = run_frame(routine);
    return_to(outer);
    return result;
  } catch (std::exception& error) {
    if (auto* engine_error = dynamic_cast<EngineError*>(&error)) note_trace(*engine_error);
    unwind_to(before);
    handlers_.truncate(handlers_before);
    return_to(outer);
    throw;
  }
}

void Executor::return_to(Executor* outer) {
  runtime_.running_ = outer;
  // A checkpoint of this executor's may have taken the request that the other made for its debt.
  if (outer != nullptr && outer->account_.debt() > 0) heap_.budget().request_checkpoint();
}

void Executor::note_trace(EngineError& error) const {
  if (!error.trace.empty()) return;
  const auto records = thread_->records.entries();
  runtime_.error_line_ = records.back().call->line;
  for (auto record = records.rbegin(); record != records.rend() && error.trace.size() < max_trace; ++record) {
    const Expr& call = *record->call;
    if (call.line == 0) continue;  // the program itself
    error.trace.push_back(
        fmt::format("{}, line {}", call.function != nullptr ? call.function->name : "statement", call.line));
  }
}

const Expr* Executor::current_call() const {
  return thread_->records.size() > 0 ? thread_->records.back().call : nullptr;
}

Executor::Mark Executor::mark() const {
  return {temporaries_.size(), arguments_.size(),       locals_.size(),
          frames_.size(),      thread_->records.size(), thread_->contexts.size()};
}

void Executor::unwind_to(const Mark& mark) {
  temporaries_.truncate(mark.temporaries);
  arguments_.truncate(mark.arguments);
  locals_.truncate(mark.locals);
  frames_.truncate(mark.frames);
  thread_->records.truncate(mark.records);
  thread_->contexts.truncate(mark.contexts);
}

Value Executor::recover(const GuestError& error, const Mark& mark) {
  unwind_to(mark);
  shrink_stacks();
  guest_ran();
  return runtime_.value_of(error);
}

void Executor::statement_boundary(const Expr& statement) {
  shrink_stacks();
  checkpoint(statement);
}

void Executor::checkpoint_slowly(const Expr& at) {
  // A checkpoint that only an armed seam asked for must not grow a stack, or the run would differ from one
  // without the seam.
  const bool recorded = !thread_->records.is_full() || heap_.budget().checkpoint_has_work();
  if (recorded) begin_step(at);
  account_.settle();
  heap_.budget().checkpoint();
  if (const std::uint64_t max_depth = runtime_.options_.max_depth; max_depth != 0) {
    heap_.budget().request_checkpoint();  // so that no call goes unchecked
    if (thread_->contexts.size() > max_depth + 1) throw RangeError("calls are nested past the depth limit");
  }
  heap_.finalizers().interrupt(runtime_.native_stack().has_room_to_spare());
  if (Seam* seam = heap_.seam()) seam->guest_safe_point_passed();
  if (recorded) thread_->records.drop(1);
}

Box& Executor::box(Variable variable) const {
  const bool own = variable.place == Variable::Place::boxed;
  const Value holder = own ? local(variable.index) : Value(frames_.back().closure);
  return static_cast<Box&>(own ? holder.cell()
                               : static_cast<Closure&>(holder.cell()).boxes()[variable.index].cell());
}

Value Executor::argument(const Expr& at, Value index) {
  if (!index.is_integer()) reject(&at, index, "arg needs an integer");
  return argument(static_cast<std::uint64_t>(index.as_integer()));
}

void Executor::reject(const Expr* at, Value value, std::string_view wanted) {
  if (at != nullptr) begin_step(*at);
  throw TypeError(fmt::format("{}, got {}", wanted, type_name_of(value)));
}

void Executor::raise(const Expr& at, Value thrown) {
  begin_step(at);
  thrown.expect_live(Use::thrown);
  throw Thrown(thrown);
}

void Executor::box_locals(const Routine& routine) {
  const NurseryScope nursery(heap_);
  guest_ran();
  for (const std::uint32_t index : routine.boxed_locals) {
    const Value made = heap_.make<Box>(box_site);
    local(index) = made;
  }
}

Value Executor::make_closure(const Expr& at) {
  begin_step(at);
  const NurseryScope nursery(heap_);
  const Routine& routine = *at.routine;
  auto& closure = heap_.make_sized<Closure>(closure_site, Closure::bytes_for(routine), routine);
  std::fill(closure.boxes().begin(), closure.boxes().end(), Value());
  for (std::size_t i = 0; i < routine.captures.size(); ++i) closure.boxes()[i] = box(routine.captures[i]);
  thread_->records.drop(1);
  return closure;
}

Value Executor::make_object(const Expr& at) {
  begin_step(at);
  const NurseryScope nursery(heap_);
  const Value object = Object::make(heap_);
  thread_->records.drop(1);
  return object;
}

void Executor::put_in_literal(const Expr& at, Value object, Value key, Value value) {
  begin_step(at);
  if (key.is_nil()) throw TypeError("nil is not a key");
  object.as<Object>()->put(heap_, key, value);
  thread_->records.drop(1);
}

}  // namespace coalmine
