#include "stress/agent/trials/trial.h"

#include <sys/stat.h>

#include <cstdio>
#include <utility>

#include "findings/schedule.h"
#include "stress/agent/machine/recovery.h"

namespace coalmine::stress {
namespace {

// In units of marking one small object. Past the first, only novel hits get a collection. Past the second,
// nothing does. A replay has more of each.
constexpr std::int64_t work_on_any_hit = 500'000;
constexpr std::int64_t most_work = 2'000'000;
constexpr std::uint32_t most_guards = 2000;
constexpr int replay_factor = 50;

// To fill a larger block would take the time of a hundred programs.
constexpr std::size_t largest_request = 32 << 20;

// A module's consults are few, and they are what a campaign on it is for.
constexpr std::uint32_t module_weight = 8;

std::uint64_t scrambled(std::uint64_t number) {
  number = (number ^ number >> 31) * 0x9e3779b97f4a7c15;
  return (number ^ number >> 29) * 0xbf58476d1ce4e5b9 >> 24;
}

// The program's own buffers may hold more, which only makes less of its output comparable.
std::uint64_t bytes_printed() {
  std::fflush(stdout);
  struct stat output{};
  return fstat(STDOUT_FILENO, &output) == 0 ? output.st_size : 0;
}

}  // namespace

Trial::Trial(Session& shared, Unwinder& unwinder, Process*& process)
    : session(shared),
      plan_(shared.trial),
      record_(shared.trial_record),
      unwinder_(unwinder),
      process_(process),
      is_on_(plan_.is_on) {
  if (is_on_) start_afresh();
}

void Trial::start_afresh() { now_ = {.ceiling = ImposedCeiling(plan_.ceiling)}; }

bool Trial::has_begun(const AttachedHeap& heap) {
  if (heap.host.line == nullptr) return now_.has_begun = process_->ready || !plan_.waits_for_ready;
  record_.has_lines = true;
  completes([&] {
    int number = 0;
    const char* script = heap.host.line(heap.host.data, &number);
    if (script == nullptr || number < plan_.first_line || script != plan_.script.view()) return;
    now_.has_begun = true;
    const std::size_t line = std::min<std::size_t>(number, most_trial_lines - 1);
    if (std::exchange(now_.line, line) < line) now_.consults_in_line = 0;
  });
  return now_.has_begun;
}

coalmine_injection Trial::decide(const AttachedHeap& heap, const coalmine_site& site,
                                 const coalmine_request& request) {
  now_.refused_bytes = 0;
  if (!has_begun(heap)) return COALMINE_INJECT_NOTHING;
  ++record_.consults;
  ++now_.consults_in_line;
  const coalmine_injection injection =
      choose(site, request, heap.interpreter != nullptr && site.under_test != 0);
  const unsigned outcome = injection == COALMINE_INJECT_NOTHING   ? 0
                           : injection == COALMINE_INJECT_REFUSAL ? 1
                           : plan_.has_canary[now_.line]          ? 2
                                                                  : 3;
  auto& features = session.trial_feedback.consults;
  features[scrambled(site.context->id + outcome) % features.size()] = 1;
  if (injection == COALMINE_INJECT_REFUSAL) {
    note_refusal(site, request.bytes);
  } else if (injection != COALMINE_INJECT_NOTHING) {
    now_.work += injection == COALMINE_INJECT_YOUNG ? request.prices.young : request.prices.full;
  }
  return injection;
}

coalmine_injection Trial::choose(const coalmine_site& site, const coalmine_request& request,
                                 bool is_in_module) {
  if (request.can_refuse != 0 && request.bytes > largest_request) return COALMINE_INJECT_REFUSAL;
  if (request.can_refuse != 0 && is_in_module && plan_.refuses_one_in != 0 &&
      (dice() >> 16) % plan_.refuses_one_in == 0)
    return COALMINE_INJECT_REFUSAL;
  if (const Aim& aim = plan_.aim; aim.kind != Aim::Kind::none) {
    const bool refuses = aim.kind == Aim::Kind::refusal;
    const bool is_possible = refuses ? request.can_refuse != 0 : request.prices.full != 0;
    if (is_possible && (aim.context == 0 || aim.context == site.context->id) &&
        ++now_.consults_in_aim == aim.consult) {
      record_.aimed_at = site.context->id;
      return refuses ? COALMINE_INJECT_REFUSAL : COALMINE_INJECT_FULL;
    }
  }
  if (now_.work > most_work * (plan_.is_replay ? replay_factor : 1)) return COALMINE_INJECT_NOTHING;
  const std::optional<coalmine_injection> demand = now_.ceiling.decide(request);
  if (demand == COALMINE_INJECT_REFUSAL && record_.refusals == 0) {
    record_.first_refusal.lacked_collection = request.prices.full == 0 && !now_.ceiling.has_just_collected();
  }
  return demand ? *demand : scheduled(site, request.prices, is_in_module);
}

coalmine_injection Trial::scheduled(const coalmine_site& site, const coalmine_prices& prices,
                                    bool is_in_module) {
  if (plan_.collecting == Collecting::never) return COALMINE_INJECT_NOTHING;
  const bool is_novel = Schedule::is_novel(++now_.hits[(site.context->id >> 32) % now_.hits.size()]);
  if (!is_novel && now_.work > work_on_any_hit * (plan_.is_replay ? replay_factor : 1))
    return COALMINE_INJECT_NOTHING;
  bool prefers_young = plan_.collecting == Collecting::young;
  if (plan_.collecting == Collecting::sometimes) {
    if ((dice() >> 2) % plan_.one_in >= (is_in_module ? module_weight : 1) || (!is_novel && !is_in_module))
      return COALMINE_INJECT_NOTHING;
    prefers_young = dice() % 4 == 0;  // only a young collection shows a missing barrier
  }
  if (prices.young != 0 && (prices.full == 0 || prefers_young)) return COALMINE_INJECT_YOUNG;
  return prices.compacting != 0 ? COALMINE_INJECT_COMPACTING
         : prices.full != 0     ? COALMINE_INJECT_FULL
                                : COALMINE_INJECT_NOTHING;
}

// By lines, so that one more consult in an earlier statement changes nothing here.
std::uint64_t Trial::dice() const {
  return scrambled(scrambled(plan_.seed) + ((now_.line - plan_.first_line) << 20 ^ now_.consults_in_line));
}

void Trial::note_refusal(const coalmine_site& site, std::size_t bytes) {
  if (record_.refusals++ > 0) return;
  now_.refused_bytes = bytes;
  auto& first = record_.first_refusal;
  first.bytes_printed = bytes_printed();
  unwinder_.capture(site.caller, first.snapshot);
  first.snapshot.script.assign(plan_.script.view());
  first.snapshot.line = static_cast<std::int32_t>(now_.line);
}

void Trial::note_allocation(std::size_t bytes) {
  now_.ceiling.count(static_cast<std::int64_t>(bytes));
  // The runtime has collected after all, and tried again.
  if (std::exchange(now_.refused_bytes, 0) == bytes) record_.first_refusal.lacked_collection = false;
}

void Trial::collected(bool is_full) {
  if (is_full) now_.ceiling.collected();
  ++record_.collections;
  record_.collected_at_line[now_.line] = true;
}

bool Trial::guards_birth() {
  return now_.has_begun && plan_.guards &&
         ++now_.guards <= most_guards * (plan_.is_replay ? replay_factor : 1);
}

// Blocks have guards, which makes a watch on them idle.
std::int64_t Trial::watch_length(Watched watched) const {
  if (watched == Watched::blocks || !plan_.guards) return 0;
  return plan_.is_replay ? 2000 : watched == Watched::suspect_slots ? 200 : 0;
}

}  // namespace coalmine::stress
