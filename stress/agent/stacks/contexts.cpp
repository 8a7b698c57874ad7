#include "stress/agent/stacks/contexts.h"

#include <bit>
#include <utility>

#include "findings/schedule.h"

namespace coalmine::stress {
namespace {

constexpr int inner_depth = 8;  // four misses bugs
constexpr int search_depth = 20;

std::uint64_t mixed(std::uint64_t hash, const CallSite& site) { return std::rotl(hash, 7) ^ site.id; }

// Visits the frames that make up a context, saying of each whether it is outside the runtime's own library.
// `pass` gets the others that are walked on the way.
void for_each_frame(Unwinder& unwinder, const Caller& caller, auto visit, auto pass, auto... on_step) {
  const Module* home = nullptr;
  bool crossed = false;
  int depth = 0;
  unwinder.walk(
      caller,
      [&](const CallSite& site, std::uintptr_t) {
        if (depth++ == 0) home = site.module;
        const bool foreign = site.module != home && site.module != nullptr && !site.module->is_system;
        depth <= inner_depth || foreign ? visit(site, foreign) : pass(site);
        crossed |= foreign;
        return depth < (crossed ? inner_depth : search_depth);
      },
      on_step...);
}

}  // namespace

[[gnu::noinline]] void StackContext::stop_sharing() {
  own.counts.hits = counts->hits.load();
  own.counts.births = counts->births.load();
  own.counts.size_classes = counts->size_classes.load();
  counts = &own.counts;
}

[[gnu::noinline, gnu::flatten]] StackContext& Contexts::walk(const Caller& caller, std::uint64_t key,
                                                             bool* has_new_caller) {
  if (std::exchange(unloads_, unwinder_.unloads()) != unwinder_.unloads()) stacks_.clear();
  std::uint64_t hash = 0;
  const auto mix = [&](const CallSite& site, bool) { hash = mixed(hash, site); };
  const auto pass = [&](const CallSite& site) {
    if (has_new_caller == nullptr) return;
    std::atomic<std::uint64_t>& word = session_.callers_met[site.id >> 54];
    const std::uint64_t bit = std::uint64_t{1} << (site.id >> 48) % 64;
    if ((word.load(std::memory_order_relaxed) & bit) == 0) [[unlikely]]
      *has_new_caller |= (word.fetch_or(bit) & bit) == 0;
  };
  KnownStacks::Stack* stack = stacks_.begin(caller);
  if (stack == nullptr) {
    for_each_frame(unwinder_, caller, mix, pass);
    return recall(id_of(hash, key), caller);
  }
  for_each_frame(unwinder_, caller, mix, pass, [&](const Caller& at) { stack->add(at); });
  stack->hash = hash;
  return *(stack->context = &recall(id_of(hash, key), caller));
}

[[gnu::flatten]] StackContext* Contexts::within(const coalmine_site& outer, const Caller& caller) {
  constexpr int most_calls = 4;
  std::uint64_t hash = 0;
  int depth = 0;
  bool is_within = false;
  Caller at = caller;
  unwinder_.walk(
      caller,
      [&](const CallSite& site, std::uintptr_t) {
        hash = mixed(hash, site);
        is_within = at.sp == outer.caller.sp && unwinder_.is_in_function(site, outer.caller);
        return at.sp < outer.caller.sp && ++depth < most_calls;
      },
      [&](const Caller& next) { at = next; });
  return is_within ? &recall(id_of(hash, outer.context->id), caller) : nullptr;
}

StackContext& Contexts::recall(std::uint64_t id, const Caller& caller) {
  StackContext*& recent = recent_[id >> 52];
  if (recent == nullptr || recent->id != id) recent = &look_up(id, caller);
  return *recent;
}

std::uint64_t Contexts::inner_site_of(const Caller& caller) {
  std::uint64_t id = 0;
  int depth = 0;
  unwinder_.walk(caller, [&](const CallSite& site, std::uintptr_t) {
    id = mixed(id, site);
    return ++depth < 2;
  });
  return id;
}

[[gnu::noinline]] StackContext& Contexts::look_up(std::uint64_t id, const Caller& caller) {
  const auto [entry, is_new] = known_.try_emplace(id);
  StackContext& context = entry->second;
  if (!is_new) return context;

  context.id = id;
  context.site = Schedule::site_id(context_name(id));
  context.shared = share(id, caller);
  if (context.shared == nullptr) context.shared = &context.own;
  context.counts = &context.shared->counts;
  for_each_frame(
      unwinder_, caller,
      [&](const CallSite& site, bool foreign) {
        context.crosses_libraries |= foreign;
        context.is_selected |= site.module != nullptr && site.module->is_selected;
      },
      [](const CallSite&) {});
  for (const Avoidance& avoidance :
       std::span(session_.plan.avoidances).first(session_.plan.avoidance_count)) {
    if (avoidance.context != id) continue;
    context.is_avoided |= avoidance.quiet_consults == 0;
    if (avoidance.quiet_consults != 0) context.sparings.push_back(avoidance);
  }
  return context;
}

SharedContext* Contexts::share(std::uint64_t id, const Caller& caller) {
  constexpr std::uint64_t longest_probe = 64;
  for (std::uint64_t i = 0; i < longest_probe; ++i) {
    SharedContext& slot = session_.contexts[((id >> 40) + i) % session_.contexts.size()];
    std::uint64_t owner = 0;
    if (slot.id.compare_exchange_strong(owner, id)) {
      StackSnapshot snapshot{};
      unwinder_.capture(caller, snapshot);
      auto& innermost = session_.first_contexts.append();
      std::copy_n(snapshot.stack.begin(), innermost.size(), innermost.begin());
    }
    if (slot.id == id) return &slot;
  }
  return nullptr;
}

}  // namespace coalmine::stress
