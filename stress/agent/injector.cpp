#include "stress/agent/injector.h"

#include "stress/agent/refusals/scout.h"

namespace coalmine::stress {

Injector::Injector(Session& session, Process*& process)
    : policy(session.grants_spent),
      session_(session),
      process_(process),
      schedule_(Schedule::parse(session.plan.schedule.view())),
      guarding_(session.plan.guarding) {}

[[gnu::noinline]] Decision Injector::decide_by_plan(StackContext& context, const Occasion& consult) {
  if (schedule_.kind() == Schedule::Kind::none && consult.request.can_refuse != 0 && context.is_selected)
    note_refusable(context);
  if (is_quiet(context)) return {};
  return consult.ordered ? Decision{*consult.ordered} : scheduled(context, consult);
}

void Injector::note_refusable(StackContext& context) {
  SharedContext& shared = *context.shared;
  auto& flag = process_->ready ? shared.refusable_when_ready : shared.refusable_unready;
  if (!flag.load(std::memory_order_relaxed) && !flag.exchange(true) && !process_->ready)
    refusable_unready_.push_back(&shared);
}

void Injector::end_start_up() {
  for (SharedContext* context : refusable_unready_) context->met_in_start_up = true;
  refusable_unready_.clear();
}

Decision Injector::scheduled(StackContext& context, const Occasion& consult) {
  if (schedule_.kind() == Schedule::Kind::refuse) {
    if (session_.plan.forked_refusals.count != 0 && consult.request.can_refuse != 0)
      return {is_copy_to_refuse(context.id) ? COALMINE_INJECT_REFUSAL : COALMINE_INJECT_NOTHING};
    // One refusal in the whole run, not one in each process.
    const bool refuses = consult.request.can_refuse != 0 &&
                         (process_->ready || !session_.plan.refuses_when_ready) &&
                         schedule_.decide(context.site, ++context.counts->hits) == Injection::refusal;
    return {refuses ? COALMINE_INJECT_REFUSAL : COALMINE_INJECT_NOTHING};
  }
  const Injection injection = schedule_.decide(context.site, context.hits);
  const auto [young, full, compacting] = consult.request.prices;
  if (injection == Injection::none) return {};
  if (young != 0 && (injection == Injection::young || full == 0)) return {COALMINE_INJECT_YOUNG};
  return {compacting != 0 ? COALMINE_INJECT_COMPACTING
          : full != 0     ? COALMINE_INJECT_FULL
                          : COALMINE_INJECT_NOTHING};
}

[[gnu::noinline]] bool Injector::spares(const StackContext& context) {
  bool is_spared = false;
  for (const Avoidance& avoidance : context.sparings) {
    if (avoidance.birth != 0 && avoidance.birth != context.births) continue;
    quiet_until_ = std::max(quiet_until_, policy.consults() + avoidance.quiet_consults);
    is_spared = true;
  }
  return is_spared;
}

bool Injector::is_marked(const InjectionPoint& point) const {
  return schedule_.aims_at_one_consult() || point.ordinal == session_.plan.last_injection;
}

}  // namespace coalmine::stress
