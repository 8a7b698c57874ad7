// Puts a holder in words, and chooses what its finding is named for.
#pragma once

#include "stress/driver/findings/blame.h"

namespace coalmine::stress {

struct HolderStory {
  std::string place;     // for the signature
  std::string sentence;  // "it was held by a local of f"
  std::optional<Moment> moment;
  std::string kind;       // local, global or field, if it is known
  bool is_alive = false;  // it is known, and was not swept itself

  // If it is set, holders that share it are one, whatever their places. It lasts only until a rebuild.
  std::string identity;
};

// If the incident has no holder to blame, it is named for `user`.
HolderStory tell_of_holder(const Incident& incident, const Session& session, Symbolizer& symbolizer,
                           Blame& blame, const std::optional<ResolvedCall>& user);

}  // namespace coalmine::stress
