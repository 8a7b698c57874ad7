// Carries out a trial's plan, and keeps its record. Its choices depend only on what the program has done
// since the trial began, so a program behaves alike in a new process and in one that has run others.
#pragma once

#include "stress/agent/attached_heap.h"
#include "stress/agent/trials/imposed_ceiling.h"

namespace coalmine::stress {

class Trial {
 public:
  Trial(Session& session, Unwinder& unwinder, Process*& process);

  // Under `coalmine stress` it is not, and then only the counts of bytes may be called.
  bool is_on() const { return is_on_; }

  // The next program is about to run.
  void start_afresh();

  coalmine_injection decide(const AttachedHeap& heap, const coalmine_site& site,
                            const coalmine_request& request);
  // An injected collection has run.
  void collected(bool is_full);

  void allocated(std::size_t bytes) {
    if (is_on_) [[unlikely]]
      note_allocation(bytes);
  }
  void freed(std::size_t bytes) { now_.ceiling.count(-static_cast<std::int64_t>(bytes)); }

  bool guards_birth();
  std::int64_t watch_length(Watched watched) const;

  Session& session;

 private:
  bool has_begun(const AttachedHeap& heap);
  coalmine_injection choose(const coalmine_site& site, const coalmine_request& request, bool is_in_module);
  coalmine_injection scheduled(const coalmine_site& site, const coalmine_prices& prices, bool is_in_module);
  std::uint64_t dice() const;
  void note_refusal(const coalmine_site& site, std::size_t bytes);
  void note_allocation(std::size_t bytes);

  const TrialPlan& plan_;
  TrialRecord& record_;
  Unwinder& unwinder_;
  Process*& process_;
  const bool is_on_;

  struct {
    bool has_begun;
    std::size_t line;  // the latest that was reached, from the first on; or 0
    std::uint64_t consults_in_line;
    std::uint32_t consults_in_aim;
    std::uint32_t guards;
    std::int64_t work;
    std::size_t refused_bytes;  // by the latest consult, if that was the first refusal
    ImposedCeiling ceiling;
    std::array<std::uint16_t, 2048> hits;  // by context
  } now_{};
};

}  // namespace coalmine::stress
