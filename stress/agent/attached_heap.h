#pragma once

#include "stress/agent/policy/injection_policy.h"
#include "stress/agent/stacks/contexts.h"
#include "stress/agent/stacks/held_words.h"

// What allocates and collects: a heap that an adapter attached, or a thread that calls <coalmine/probe.h>.
struct coalmine_heap {
  using StackContext = coalmine::stress::StackContext;

  coalmine_host host{};
  const coalmine::stress::Module* interpreter =
      nullptr;  // if set, only contexts that leave it are under test
  bool has_adapter = false;
  int pauses = 0;
  int collections_open = 0;

  coalmine_site consulted{};  // through <coalmine/probe.h>, until a birth follows

  coalmine::stress::InjectionPoint point{};  // the latest injection
  coalmine::stress::Decision asked;
  coalmine::stress::Death::Cause asked_cause{};
  StackContext* asked_at = nullptr;  // until the collection has run
  coalmine::stress::NativeFunction* asked_under = nullptr;
  std::uint64_t young_until = 0;  // the consult up to which an unannounced sweep is put down to it

  coalmine::stress::Death sweep{};  // the latest announced collection
  coalmine::stress::HeldWords held_words;
  std::uint64_t consults_in_pause = 0;

  bool tests(const StackContext& context) const {
    return context.is_selected && (interpreter == nullptr || context.crosses_libraries);
  }
};

namespace coalmine::stress {

using AttachedHeap = coalmine_heap;

// The one that last called in from this thread, to which a fault or a malloc is put down.
[[gnu::tls_model("initial-exec")]] inline thread_local AttachedHeap* this_threads_heap = nullptr;

inline StackContext& context_of(const coalmine_site& site) {
  return *static_cast<StackContext*>(site.context);
}

}  // namespace coalmine::stress
