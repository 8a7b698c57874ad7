#include "stress/driver/findings/holder_search.h"

#include <utility>

namespace coalmine::stress {
namespace {

// Each try names the block as the one before saw it.
constexpr int most_tries = 3;

// Once a word is known to have held it, the search is for the store to that word.
HolderQuery search_for(const Incident& incident, const Session& session) {
  const Death& death = incident.sweep;
  const HolderRecord& holder = incident.holder;
  HolderQuery search{.birth_context = incident.birth.context,
                     .birth_ordinal = incident.birth.ordinal,
                     .age = death.consult - incident.birth.consult,
                     .injection_context = death.was_injected() ? death.point.context : 0,
                     .injection_hit = death.point.hit};
  if (holder.kind == HolderRecord::Kind::field) {
    search.owner_context = holder.owner.context;
    search.owner_ordinal = holder.owner.ordinal;
    search.owner_offset = holder.offset;
  } else if (holder.kind == HolderRecord::Kind::global) {
    search.owner_module.assign(session.modules[holder.global.module].view());
    search.owner_offset = holder.global.offset;
  } else {
    search.approach_context = death.approach.context;
    search.approach_hit = death.approach.hit;
  }
  return search;
}

}  // namespace

HolderStory find_holder(const Run& run, const Incident& incident, const RepeatWithSearch& repeat,
                        Symbolizer& symbolizer) {
  Run best = run;
  const Incident* found = &incident;
  HolderQuery search = search_for(incident, run.session());
  for (int tries = 0; repeat && tries < most_tries; ++tries) {
    const Run again = repeat(search);
    const std::vector<const Incident*> uses = again.stale_uses();
    const auto same = std::ranges::find(uses, incident.birth.context,
                                        [](const Incident* use) { return use->birth.context; });
    const bool asked_for_store = search.owner_offset != 0 || search.owner_context != 0;
    const HolderRecord holder = same != uses.end() ? (*same)->holder : HolderRecord{};
    if (holder.kind != HolderRecord::Kind::unknown) best = again, found = *same;
    if (asked_for_store || holder.kind == HolderRecord::Kind::unfollowed_memory ||
        holder.kind == HolderRecord::Kind::per_thread)
      break;
    if (same == uses.end()) continue;
    const HolderQuery last = std::exchange(search, search_for(**same, again.session()));
    if (holder.kind == HolderRecord::Kind::local &&
        (holder.was_followed ||
         (search.approach_context == last.approach_context && search.approach_hit == last.approach_hit)))
      break;
  }

  Blame blame(symbolizer, run.session(), incident.process);
  // A marker's stack says nothing of the bug, and neither does that of a thread which runs only a library.
  std::optional<ResolvedCall> user;
  if (!incident.in_collection) user = blame.user(symbolizer.calls_in(incident.use, run.session()));
  const Calls born = symbolizer.calls_in(incident.birth.snapshot, run.session());
  if (!user || (blame.is_interpreter(*user) && blame.has_module_code(born))) user = blame.allocating(born);
  return tell_of_holder(*found, best.session(), symbolizer, blame, user);
}

}  // namespace coalmine::stress
