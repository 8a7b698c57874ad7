// The ceiling, and every decision to collect or refuse. A request that fits costs one comparison; the rest,
// and all of them while a seam is armed, come to `consult`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "engine/heap/seam.h"
#include "engine/heap/space.h"

namespace coalmine {

class Heap;

class Budget {
 public:
  Budget(Heap& heap, std::size_t ceiling, bool automatic);

  std::size_t ceiling() const { return ceiling_; }
  std::size_t used() const { return used_; }
  std::size_t room() const { return ceiling_ - used_; }
  std::size_t external_bytes() const { return external_; }
  // How much may be allocated before the threshold starts a collection.
  std::size_t allowance() const { return allowance_; }

  // The requests in a row that the floor has ruled out after guest code had run.
  std::uint64_t retries() const { return retries_; }

  bool fits_at_once(std::size_t bytes) const { return used_ + bytes < fast_limit_; }
  // Returns once the request fits, having charged nothing; or throws its refusal.
  void consult(const Request& request);

  // The same for bytes outside the heap, whose fast path must look at the footprint too.
  bool external_fits_at_once(std::size_t bytes) const {
    return fits_at_once(bytes) && bytes <= external_room();
  }
  std::size_t external_room() const;
  // Checks that this many bytes would fit, and counts none of them. Root what you hold first.
  void gate(const ConsultSite& site, std::size_t bytes) {
    bytes = std::min(bytes, absurd_bytes);
    if (!external_fits_at_once(bytes)) consult({Path::gate, &site, bytes});
  }

  // These count bytes that are known to fit. A collection recounts blocks, but not external bytes.
  void add_block(std::size_t bytes) { used_ += bytes; }
  void add_external(std::size_t bytes);
  void release_block(std::size_t bytes);
  void release_external(std::size_t bytes);

  bool checkpoint_due() const { return used_ >= checkpoint_limit_; }
  // Whether it would be due without an armed seam.
  bool checkpoint_has_work() const;
  void checkpoint();
  // Makes the next checkpoint due whatever the pressure.
  void request_checkpoint() {
    checkpoint_requested_ = true;
    checkpoint_limit_ = 0;
  }

  // While the nursery or the root frames have grown and not paid, no request takes the fast path.
  void set_root_lists_unpaid(bool unpaid);
  bool root_lists_are_unpaid() const { return root_lists_unpaid_; }
  // Guest code may have dropped data without moving a counter, so the floor is no longer certain.
  void guest_ran() { guest_ran_ = true; }

  void collection_began();
  void collection_ended(Collection collection, std::size_t block_bytes);

 private:
  bool fits(const Request& request);
  void last_resort(const Request& request);
  bool floor_rules_out(const Request& request) const;
  void collect_automatically(Cause cause, std::size_t full_above);
  [[noreturn]] void refuse(const Request& request, Reason reason);
  std::size_t least_allowance() const;
  std::size_t full_limit() const;
  std::size_t threshold() const;
  std::size_t pressure_trigger() const;
  void update_limits();

  std::size_t used_ = 0;
  std::size_t fast_limit_ = 0;
  std::size_t checkpoint_limit_ = 0;
  Heap& heap_;
  std::size_t ceiling_;
  std::size_t external_ = 0;
  std::size_t allowance_ = 0;
  std::size_t survivors_ = 0;             // of the last collection, less what was released since
  std::size_t full_survivors_ = 0;        // likewise, of the last full one, without the root lists
  std::size_t surviving_root_lists_ = 0;  // their part of `survivors_`
  std::size_t settled_ = 0;               // of the last full one that found much old garbage

  std::optional<std::size_t> floor_;  // in use after a failed last resort
  Vacancy floor_vacancy_;             // what the footprint had left then
  std::uint64_t retries_ = 0;
  bool guest_ran_ = false;

  bool automatic_;
  bool checkpoint_requested_ = false;
  bool root_lists_unpaid_ = false;
};

// Memory outside the heap that counts toward the ceiling for as long as this object lives.
class Charge {
 public:
  explicit Charge(Heap& heap) : heap_(heap) {}
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { release(); }

  // Throws RangeError. `protect` survives any collection that this runs.
  void add(const ConsultSite& site, std::size_t bytes, Value protect = {});
  // Gives back that many bytes, or all that it has.
  void release(std::size_t bytes = SIZE_MAX);
  // Takes over all the bytes of another charge on the same heap.
  void absorb(Charge& other) { bytes_ += std::exchange(other.bytes_, 0); }
  std::size_t bytes() const { return bytes_; }

 private:
  Heap& heap_;
  std::size_t bytes_ = 0;
};

}  // namespace coalmine
