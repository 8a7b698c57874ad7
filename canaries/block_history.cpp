#include "canaries/block_history.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "canaries/holder.h"

namespace coalmine {
namespace {

std::string_view function_of(const Expr* call) {
  return call != nullptr && call->function != nullptr && call->line > 0 ? call->function->name
                                                                        : std::string_view();
}

}  // namespace

std::string Consult::id() const { return fmt::format("{}:{}", request.site->name(), hit); }

std::string_view name_of(Cause cause) {
  constexpr std::array names{"requested", "threshold", "pressure", "last-resort", "low-memory", "injected"};
  return names.at(static_cast<std::size_t>(cause));
}

std::uint32_t BlockHistory::note_place(const Runtime& runtime) {
  const Expr* call = runtime.current_call();
  if (with_stacks_) {
    const auto [entry, added] = numbers_.try_emplace({call, capture_backtrace()}, calls_.size());
    if (!added) return entry->second;
    stacks_.push_back(&entry->first);
  } else if (!calls_.empty() && calls_.back() == call) {
    return calls_.size() - 1;
  }
  calls_.push_back(call);
  return calls_.size() - 1;
}

std::uint32_t BlockHistory::note_collection(const Runtime& runtime, Collection collection,
                                            const Consult& consult) {
  collections_.push_back({collection, consult, note_place(runtime)});
  return collections_.size();
}

void BlockHistory::note_step(Runtime& runtime, bool is_native_call) {
  const std::size_t depth = runtime.thread().records.size();
  if (depth > steps_.size()) steps_.resize(2 * depth + 16);
  steps_[depth - 1] = {is_native_call ? runtime.thread().records.back().call : nullptr, ++steps_begun_,
                       collections_.size(), runtime.heap().nursery().size()};
}

const NativeCall* BlockHistory::native_call_at(const Runtime& runtime, std::size_t depth) const {
  if (depth == 0 || depth > steps_.size()) return nullptr;
  // The call of a closure is no step, and leaves an earlier one in its place.
  return steps_[depth - 1].call == runtime.thread().records[depth - 1].call ? &steps_[depth - 1] : nullptr;
}

const NativeCall* BlockHistory::running_native_call(const Runtime& runtime) const {
  return native_call_at(runtime, runtime.thread().records.size());
}

std::vector<NativeCall> BlockHistory::native_calls(const Runtime& runtime) const {
  std::vector<NativeCall> calls;
  for (std::size_t depth = runtime.thread().records.size(); depth > 0; --depth) {
    if (const NativeCall* call = native_call_at(runtime, depth)) calls.push_back(*call);
  }
  return calls;
}

Moment BlockHistory::moment(std::string role, std::string what, const Expr* call,
                            std::span<const std::uintptr_t> stack) const {
  if (!function_of(call).empty())
    what += fmt::format("{}in {}()", what.empty() ? "" : ", ", function_of(call));
  if (what.empty()) what = call != nullptr ? "at a statement" : "outside guest code";
  return {std::move(role), std::move(what), std::string(script_), call != nullptr ? call->line : 0,
          with_stacks_ ? symbolize(stack) : std::vector<StackFrame>()};
}

Moment BlockHistory::now(const Runtime* runtime, std::string role,
                         std::span<const std::uintptr_t> stack) const {
  const Backtrace here = capture_backtrace();
  return moment(std::move(role), "", runtime != nullptr ? runtime->current_call() : nullptr,
                stack.empty() ? here : stack);
}

Finding BlockHistory::story(std::string message, const Block& block, const PastCollection& past) const {
  const auto at = [&](std::string role, std::string what, std::uint32_t place) {
    return moment(std::move(role), std::move(what), calls_[place],
                  with_stacks_ ? stacks_[place]->stack : Backtrace{});
  };
  Finding finding = make_finding(FindingKind::swept_in_flight, unknown_holder.place, std::move(message));
  std::string how =
      fmt::format("by {} {} collection", with_article(std::string(name_of(past.collection.cause))),
                  past.collection.scope == Scope::full ? "full" : "young");
  if (past.consult.request.site != nullptr) {
    finding.consult = past.consult.id();
    how += " at " + finding.consult;
  }
  finding.moments = {at("born", "", block.birth), at("collected", how, past.place)};
  return finding;
}

Finding BlockHistory::stale_use(const Runtime& runtime, const Block& block, Use use,
                                std::span<const std::uintptr_t> stack) const {
  constexpr std::array verbs{"read", "stored", "returned", "thrown", "traced",
                             "read", "read",   "stored",   "stored"};
  const char* verb = verbs.at(static_cast<std::size_t>(use));
  Finding finding;
  if (block.death == 0) {
    const std::string_view function = function_of(runtime.current_call());
    finding = make_finding(FindingKind::swept_in_flight,
                           fmt::format("released-store{}{}", function.empty() ? "" : "-in-", function),
                           fmt::format("a store's old block was {} after it had grown", verb));
  } else {
    finding =
        story(fmt::format("{} was {} after a collection had swept it", with_article(type_of(block)), verb),
              block, collections_[block.death - 1]);
  }
  finding.moments.push_back(now(&runtime, "used", stack));
  return finding;
}

Finding BlockHistory::missed_by_young_collection(const Block& block) const {
  Finding finding = story(
      fmt::format("a young collection missed {} that a full trace reaches", with_article(type_of(block))),
      block, collections_.back());
  Moment use = finding.moments.back();
  use.role = "used";
  use.what = "by the heap verifier, during that collection";
  finding.moments.push_back(use);
  return finding;
}

}  // namespace coalmine
