// Under a plan that forgives, freed memory stays intact. Its first use is recorded, and the program goes on.
// Only the block that a holder search seeks dies as usual.
#pragma once

#include <csignal>

#include "stress/agent/detectors/life.h"
#include "stress/agent/stacks/unwinder.h"

namespace coalmine::stress {

class Agent;

// Ends the life, and says whether it is forgiven.
bool forgives_death(Agent& agent, Life& life, const Caller& caller);

// The same for a guarded block, whose pages then fault until they are used.
bool forgives_block(Agent& agent, Life& life, void* block, const Caller& caller);

// Says whether the fault was on such a block.
bool forgives_fault(Agent& agent, const siginfo_t& signal, ucontext_t& interrupted);

}  // namespace coalmine::stress
