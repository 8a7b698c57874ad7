// Spares each program of a campaign the runtime's start-up. stress/session/trial.h has the protocol.
#pragma once

namespace coalmine::stress {

// Returns at once, unless the command has asked for a server here. Then it returns in a new child for each
// program.
void serve_forks_when_ready();

// As <coalmine/adapter.h> describes it.
void await_next_program(int exit_code, int may_leave_threads);

}  // namespace coalmine::stress
