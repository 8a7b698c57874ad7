#pragma once

#include "stress/agent/detectors/junk.h"
#include "stress/session/session.h"

namespace coalmine::stress {

// What a detector remembers of one block or slot.
struct Life {
  Birth birth;
  Death sweep;
  std::uint32_t serial;  // in its junk
  bool is_over;
  bool is_spared;       // never recycled: see Avoidance
  bool is_from_malloc;  // see PageSource
};

// Among a map's values. Junk holds only the low bits of a serial number.
const Life* newest_with_serial(const auto& lives, std::uint32_t serial) {
  const Life* newest = nullptr;
  for (const auto& [start, life] : lives) {
    if (life.serial % junk_serials == serial && (newest == nullptr || life.serial > newest->serial))
      newest = &life;
  }
  return newest;
}

}  // namespace coalmine::stress
