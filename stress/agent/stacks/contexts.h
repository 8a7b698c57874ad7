// A context is a hash of the native stack: its eight innermost frames, and the nearest frame beyond them in
// another library. That last one tells a module's callback from the same script run directly.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "stress/agent/stacks/known_stacks.h"
#include "stress/agent/stacks/table_memory.h"
#include "stress/session/session.h"

namespace coalmine::stress {

struct StackContext : coalmine_context {
  std::uint64_t site;  // as a Schedule knows it
  std::uint64_t hits;  // in this process
  std::uint64_t births;
  std::uint64_t injections;
  std::size_t first_size;  // of a birth
  SharedContext* shared;
  ContextCounts* counts;
  SharedContext
      own;  // its counts take over once the context is hot, so that processes do not fight over them
  std::vector<Avoidance> sparings;
  bool is_avoided;
  bool crosses_libraries;
  bool is_selected;
  bool sizes_differ;
  bool was_identified;

  void stop_sharing();
};

class Contexts {
 public:
  Contexts(Session& session, Unwinder& unwinder) : session_(session), unwinder_(unwinder) {}

  // Sets `*has_new_caller` if a call just beyond the context's frames has not been met there in this run.
  // Behind an allocator that fills all eight frames, that is the only sign of new code.
  [[gnu::always_inline]] StackContext& of(const Caller& caller, std::uint64_t key = 0,
                                          bool* has_new_caller = nullptr) {
    KnownStacks::Stack* stack = known_stack(caller);
    if (stack == nullptr) return walk(caller, key, has_new_caller);
    const std::uint64_t id = id_of(stack->hash, key);
    if (stack->context->id != id) stack->context = &recall(id, caller);
    return *stack->context;
  }

  // Null unless this very stack is remembered.
  StackContext* remembered(const Caller& caller) {
    const KnownStacks::Stack* stack = known_stack(caller);
    return stack != nullptr ? stack->context : nullptr;
  }

  // Saves a second walk, if the function in which `outer` was identified has made this call. Otherwise null.
  StackContext* within(const coalmine_site& outer, const Caller& caller);

  const StackContext& with_id(std::uint64_t id) { return known_[id]; }

  std::uint64_t inner_site_of(const Caller& caller);

 private:
  [[gnu::always_inline]] KnownStacks::Stack* known_stack(const Caller& caller) {
    return unloads_ == unwinder_.unloads() ? stacks_.find(caller) : nullptr;
  }

  // 0 means none.
  static std::uint64_t id_of(std::uint64_t hash, std::uint64_t key) {
    return (hash + key * 0x9e3779b97f4a7c15) | 1;
  }

  StackContext& walk(const Caller& caller, std::uint64_t key, bool* has_new_caller);
  StackContext& recall(std::uint64_t id, const Caller& caller);
  StackContext& look_up(std::uint64_t id, const Caller& caller);
  SharedContext* share(std::uint64_t id, const Caller& caller);

  Session& session_;
  Unwinder& unwinder_;
  KnownStacks stacks_;
  std::uint32_t unloads_ = 0;
  TableMemory memory_{session_.plan};
  std::pmr::unordered_map<std::uint64_t, StackContext> known_{&memory_};
  std::array<StackContext*, 4096> recent_{};
};

}  // namespace coalmine::stress
