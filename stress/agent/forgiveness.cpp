#include "stress/agent/forgiveness.h"

#include <sys/mman.h>

#include "stress/agent/agent.h"

namespace coalmine::stress {

bool forgives_death(Agent& agent, Life& life, const Caller& caller) {
  if (life.is_over) return life.is_spared;
  agent.recorder.describe_end(life, caller);
  return life.is_over = life.is_spared = !agent.holders.seeks(life);
}

bool forgives_block(Agent& agent, Life& life, void* block, const Caller& caller) {
  if (!forgives_death(agent, life, caller)) return false;
  const int callers_errno = errno;
  mprotect(block, life.birth.size, PROT_NONE);
  errno = callers_errno;
  return true;
}

bool forgives_fault(Agent& agent, const siginfo_t& signal, ucontext_t& interrupted) {
  std::uint64_t offset = 0;
  const Life* life = agent.blocks.guarded.around(reinterpret_cast<std::uintptr_t>(signal.si_addr), offset);
  if (life == nullptr || !life->is_over || !life->is_spared ||
      mprotect(static_cast<char*>(signal.si_addr) - offset, std::max(life->birth.size, offset + 1),
               PROT_READ | PROT_WRITE) != 0)
    return false;
  agent.recorder.note_forgiven(*life, offset, is_write_fault(interrupted), interrupted);
  return true;
}

}  // namespace coalmine::stress
