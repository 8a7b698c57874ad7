#pragma once

#include "fuzz/foreign/script_replays.h"

namespace coalmine {

// Seeks a smaller script that passes the test. One that states settings should state these.
using ScriptSearch = std::function<std::string(const TrialSettings&, const ScriptTest& keeps)>;

// The smallest script, with the plainest settings, that has the replay's signature and is found before
// TrialRunner::seconds_used reaches the deadline. Its replay has yet to be relocated.
Replay minimise_script(ScriptReplays& replays, const Replay& replay, const ScriptSearch& search,
                       double deadline);

// The search that knows only a script's text.
ScriptSearch reduction_of(std::string script);

}  // namespace coalmine
