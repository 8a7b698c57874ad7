// Carries out a run's plan: its schedule, the bugs that it avoids, and where it stops injecting.
#pragma once

#include <vector>

#include "findings/schedule.h"
#include "stress/agent/policy/injection_policy.h"
#include "stress/agent/stacks/contexts.h"

namespace coalmine::stress {

class Injector {
 public:
  Injector(Session& session, Process*& process);

  // Sets `point` if there is to be an injection.
  [[gnu::always_inline]] Decision decide(StackContext& context, const Occasion& consult,
                                         InjectionPoint& point) {
    ++process_->consults;
    policy.count(consult);
    if (++context.hits == hits_shared) context.stop_sharing();
    const Decision decision = schedule_.kind() != Schedule::Kind::novel || consult.ordered
                                  ? decide_by_plan(context, consult)
                              : is_quiet(context) ? Decision{}
                                                  : policy.decide(consult, *context.counts);
    if (decision.injection == COALMINE_INJECT_NOTHING) return {};
    const std::uint64_t ordinal = ++session_.injections;
    if (ordinal > session_.plan.last_injection) {
      policy.honour(decision, *context.counts);
      return {};
    }
    point = {context.id, context.hits, ordinal};
    ++process_->requests;
    return decision;
  }

  [[gnu::always_inline]] Scrutiny scrutiny_of_birth(StackContext& context, bool under_test) {
    ++process_->births;
    if (++context.births == hits_shared) context.stop_sharing();
    if (!context.sparings.empty() && spares(context)) return Scrutiny::spare;
    if (guarding_ == Guarding::none || guarding_ == Guarding::keep) return Scrutiny::none;
    const Scrutiny scrutiny = policy.scrutiny_of_birth(*context.counts, under_test);
    return scrutiny == Scrutiny::none && guarding_ == Guarding::all ? Scrutiny::sample : scrutiny;
  }

  // Whether the command wants to know all about this injection.
  bool is_marked(const InjectionPoint& point) const;

  void end_start_up();

  InjectionPolicy policy;

 private:
  static constexpr std::uint64_t hits_shared = 1024;

  bool is_quiet(const StackContext& context) const {
    return context.is_avoided || policy.consults() <= quiet_until_;
  }
  Decision decide_by_plan(StackContext& context, const Occasion& consult);
  bool spares(const StackContext& context);
  void note_refusable(StackContext& context);
  Decision scheduled(StackContext& context, const Occasion& consult);

  Session& session_;
  Process*& process_;
  const Schedule schedule_;
  const Guarding guarding_;
  std::uint64_t quiet_until_ = 0;  // a count of consults
  std::vector<SharedContext*> refusable_unready_;
};

}  // namespace coalmine::stress
