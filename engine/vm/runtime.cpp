#include "engine/vm/runtime.h"

#include <algorithm>
#include <cstdio>

#include "engine/heap/nursery.h"
#include "engine/values/display.h"
#include "engine/values/string.h"
#include "engine/vm/bytecode.h"
#include "engine/vm/executor.h"

namespace coalmine {
namespace {

const RootSites<3> runtime_roots{"runtime", {"globals", "constants", "range-error"}};

// The host's copies of a message are outside the ceiling, so a long string is cut short.
std::string message_of(Value thrown) {
  constexpr std::size_t longest = 1000;
  const auto* string = thrown.as<String>();
  if (string == nullptr || string->size() <= longest) return display(thrown);
  return std::string(string->text().substr(0, longest)) + "... (" + std::to_string(string->size()) +
         " bytes)";
}

}  // namespace

RuntimeOptions options_for(const Header& header) {
  return {.heap = {.ceiling = header.ceiling.value_or(default_ceiling),
                   .automatic = header.automatic,
                   .finalizers = {.interrupt_at = header.interrupt.value_or(1)}},
          .max_depth = header.depth.value_or(0)};
}

void Runtime::Roots::trace(Tracer& tracer) const {
  tracer.visit_root(runtime_roots[0], globals);
  tracer.visit_root(runtime_roots[1], constants);
  tracer.visit_root(runtime_roots[2], range_error);
}

Runtime::Runtime(const Program& program, RuntimeOptions options)
    : program_(program),
      options_(std::move(options)),
      thread_(options_.thread != nullptr ? options_.thread : &own_thread_.emplace()),
      heap_(options_.heap),
      roots_(heap_),
      native_stack_(heap_) {
  roots_.globals.resize(program.globals().size());
  roots_.constants.reserve(program.constants().size());
  heap_.running_function = [this] {
    const Expr* call = current_call();
    return call != nullptr && call->function != nullptr ? std::string_view(call->function->name) : "";
  };
}

Runtime::~Runtime() {
  // Finalizers may run guest code, so they go while the globals are still there.
  heap_.finalizers().tear_down();
  states_.clear();
  heap_.running_function = nullptr;
}

const Bytecode& Runtime::bytecode() {
  if (!bytecode_) bytecode_ = std::make_unique<Bytecode>(program_);
  return *bytecode_;
}

void Runtime::load() {
  NurseryScope nursery(heap_);
  if (roots_.range_error.is_nil()) roots_.range_error = String::make(heap_, "RangeError: out of memory");
  while (roots_.constants.size() < program_.constants().size()) {
    nursery.safe_point();
    const Value constant = String::make(heap_, program_.constants()[roots_.constants.size()]);
    roots_.constants.push_back(constant);
  }
}

Outcome Runtime::run(ExecutorKind kind) { return run(*make_executor(*this, kind)); }

Outcome Runtime::run(Executor& executor) {
  last_kind_ = executor.kind();
  Outcome outcome = as_entry([&] {
    load();
    executor.run_program();
  });
  executor.shrink_stacks();
  return outcome;
}

Outcome Runtime::enter(Value function, std::span<const Value> arguments) {
  return as_entry([&] {
    const std::unique_ptr<Executor> own = running_ == nullptr ? make_executor(*this, last_kind_) : nullptr;
    (own ? *own : *running_).call(function, arguments);
  });
}

Value Runtime::call(Value function, std::initializer_list<Value> arguments) {
  return running_->call(function, arguments);
}

Outcome Runtime::as_entry(const std::function<void()>& guest) {
  Outcome outcome;
  bool uncatchable = false;
  try {
    guest();
  } catch (const EngineError& error) {
    const auto* guest_error = dynamic_cast<const GuestError*>(&error);
    uncatchable = guest_error == nullptr;
    if (const auto* limit = dynamic_cast<const MemoryLimitError*>(&error)) {
      outcome = {Ending::refusal, describe(limit->refusal), limit->refusal};
    } else {
      outcome = uncatchable ? Outcome{Ending::stopped, error.what()} : outcome_of(*guest_error);
    }
    outcome.trace = error.trace;
    outcome.line = error.trace.empty() ? 0 : error_line_;
  }
  timing_dependent_ |= outcome.ending == Ending::refusal;
  if (Seam* seam = heap_.seam()) seam->entry_ended(uncatchable);
  return outcome;
}

Outcome Runtime::outcome_of(const GuestError& error) const try {
  const auto* range_error = dynamic_cast<const RangeError*>(&error);
  if (const auto* thrown = dynamic_cast<const Thrown*>(&error)) {
    // A cleanup or a handler has passed the error on.
    if (thrown->value != roots_.range_error || !last_range_error_)
      return {Ending::error, message_of(thrown->value)};
    range_error = &*last_range_error_;
  }
  if (range_error == nullptr) return {Ending::error, error.what()};
  return {Ending::refusal, range_error->refusal ? describe(*range_error->refusal) : range_error->what(),
          range_error->refusal};
} catch (const IntegrityFault& fault) {
  return {Ending::stopped, fault.what()};  // the thrown value has been swept
}

Value Runtime::value_of(const GuestError& error) {
  if (const auto* thrown = dynamic_cast<const Thrown*>(&error)) return thrown->value;
  if (const auto* range_error = dynamic_cast<const RangeError*>(&error)) {
    last_range_error_ = *range_error;
    if (planted(Fault::caught_refusal_leaks))
      std::ignore = std::make_unique<RangeError>(describe({})).release();
    timing_dependent_ = true;
    return roots_.range_error;
  }
  try {
    const NurseryScope nursery(heap_);
    return String::make(heap_, error.what());
  } catch (const RangeError& refused) {
    return value_of(refused);
  }
}

Value Runtime::global(std::string_view name) const {
  const auto& names = program_.globals();
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? Value() : roots_.globals[found - names.begin()];
}

void Runtime::print(std::string_view line) {
  if (options_.output) return options_.output(line);
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
}

const Expr* Runtime::current_call() const { return running_ != nullptr ? running_->current_call() : nullptr; }

void Runtime::show_values(const ValueVisitor& visit) const {
  visit("runtime.globals", roots_.globals);
  visit("runtime.constants", roots_.constants);
  visit("runtime.range-error", {&roots_.range_error, 1});
  for (const Executor* executor : executors_) executor->show_values(visit);
}

std::size_t Runtime::stack_bytes() const {
  std::size_t bytes = thread_->records.chargeable_bytes() + thread_->contexts.chargeable_bytes();
  for (const Executor* executor : executors_)
    bytes += executor->account().own_bytes() - executor->account().debt();
  return bytes;
}

}  // namespace coalmine
