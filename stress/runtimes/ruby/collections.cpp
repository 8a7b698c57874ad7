#include "stress/runtimes/ruby/collections.h"

#include <ctime>
#include <optional>
#include <utility>

#include "stress/runtimes/ruby/object_space.h"
#include "stress/runtimes/ruby/objects.h"
#include "stress/runtimes/ruby/process.h"

namespace coalmine::stress::ruby::collections {
namespace {

// Plain compaction moves few objects. This moves nearly all, into pages that it adds each time.
// An object that is alone in its page stays there, since Ruby may take that page for one of the empty ones.
// So one free slot in 32 is first given an object that stays alive.
constexpr const char* compactor_source = R"(
  verify = GC.method(:verify_compaction_references) if GC.respond_to?(:verify_compaction_references)
  grow = verify && verify.parameters.include?([:key, :expand_heap]) ? :expand_heap : :double_heap
  filler = "x"
  verify && lambda do
    company = (GC.respond_to?(:stat_heap) ? GC.stat_heap.values : []).map do |heap|
      taken = heap.fetch(:total_allocated_objects, heap[:heap_eden_slots]) - heap.fetch(:total_freed_objects, 0)
      length = heap[:slot_size] - 32
      Array.new((heap[:heap_eden_slots] - taken) / 32) { 31.times { filler * length }; filler * length }
    end
    verify.call(toward: :empty, grow => true)
  rescue NotImplementedError
  end)";

enum class Phase { idle, armed, injected, compacting, own };

Phase phase = Phase::idle;
bool is_announced = false;  // to the agent
coalmine_caller running_from;
Value compactor = false_value;
Value marked_key, slots_key, made_key;
coalmine_prices prices;
bool are_prices_stale = true;

// Deep collections get a part of the agent's grant. The rest is kept for young ones, which reach many more
// places. Later ones are paid for by the objects that the program makes, so that the end of a long suite has
// some too.
constexpr std::int64_t grant_for_depth = 24'000'000;
constexpr std::int64_t income_per_object = 4;
std::int64_t income_for_depth = 0;
std::int64_t spent_on_depth = 0;
std::int64_t price_offered = 0;

std::size_t statistic(const char* name) { return rb_gc_stat(rb_id2sym(rb_intern(name))); }

// Ruby 3.1 reads the processor's clock once it has said that a collection is over, and a system call would
// end the agent's watch on what was swept. So the clock is read for it beforehand.
[[gnu::tls_model("initial-exec")]] thread_local std::optional<timespec> time_at_end;

int read_clock(clockid_t clock, timespec* time) {
  if (clock != CLOCK_PROCESS_CPUTIME_ID || !time_at_end) return clock_gettime(clock, time);
  *time = *time_at_end;
  time_at_end.reset();
  return 0;
}

void begin(Phase next, const coalmine_caller& caller) {
  phase = next;
  running_from = caller;
  is_announced = is_on;
  if (is_announced) agent->collecting(heap, &caller);
}

void end(bool ran) {
  phase = Phase::idle;
  are_prices_stale |= ran;
  if (is_announced) agent->collected(heap, ran ? 1 : 0);
}

void on_event(Value /*data*/, void* event) {
  const std::uint32_t kind = rb_tracearg_event_flag(event);
  const bool is_injected = phase == Phase::injected || phase == Phase::compacting;
  if (kind == object_freed) {
    if (is_on || is_injected) objects::freeing(rb_tracearg_object(event), is_injected);
  } else if (kind == collection_started && phase == Phase::armed) {
    object_space::disarm();
    spent_on_depth += price_offered;
    begin(Phase::injected, COALMINE_CALLER());
  } else if (kind == collector_entered && phase == Phase::idle && is_on) {
    begin(Phase::own, COALMINE_CALLER());
  } else if (kind == collector_left) {
    running_from = COALMINE_CALLER();
    if (is_injected) objects::hold_swept(running_from);
    if (is_injected) wipe_dead_stack();
    if (phase == Phase::injected) clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time_at_end.emplace());
    if (phase == Phase::injected || phase == Phase::own) end(true);
  }
}

// A young collection still sweeps every page.
void update_prices() {
  const auto marked = static_cast<std::int64_t>(rb_gc_stat(marked_key));
  const auto slots = static_cast<std::int64_t>(rb_gc_stat(slots_key));
  prices = {.young = 4000 + slots / 6, .full = 5 * marked, .compacting = 25 * marked};
  income_for_depth = income_per_object * static_cast<std::int64_t>(rb_gc_stat(made_key));
}

coalmine_injection consult(const coalmine_site& site, Depth depth, bool has_fallback) {
  end_offer();  // one that an exception has left open
  if (phase != Phase::idle || object_space::is_disabled()) return COALMINE_INJECT_NOTHING;
  if (std::exchange(are_prices_stale, false)) update_prices();
  const std::int64_t price = depth == Depth::compacting ? prices.compacting : prices.full;
  const std::int64_t beyond_grant = spent_on_depth + price - grant_for_depth;
  const bool goes_deep = depth != Depth::young && beyond_grant <= income_for_depth;
  const std::int64_t agents_part = beyond_grant > 0 ? prices.young : price;
  const coalmine_request request{.prices = {has_fallback ? prices.young : 0, goes_deep ? agents_part : 0}};
  return agent->consult(heap, &site, &request);
}

void arm(bool is_full) {
  object_space::arm(is_full);
  price_offered = is_full ? prices.full : 0;
  phase = Phase::armed;
}

// Ruby code runs here, so another thread may, and an exception that was sent to this one may be raised.
void compact(const coalmine_caller& caller) {
  spent_on_depth += prices.compacting;
  begin(Phase::compacting, caller);
  const auto run = [](Value) { return rb_funcallv(compactor, rb_intern("call"), 0, nullptr); };
  const auto finish = [](Value) {
    end(true);
    return false_value;
  };
  rb_ensure(run, 0, finish, 0);
}

}  // namespace

bool start() {
  constexpr int is_safe = 1;
  constexpr int takes_event = 4;
  rb_add_event_hook2(on_event, object_freed | collection_started | collector_entered | collector_left, 0,
                     is_safe | takes_event);
  agent->replace_import("clock_gettime", reinterpret_cast<const void*>(read_clock));
  marked_key = rb_id2sym(rb_intern("heap_marked_slots"));
  slots_key = rb_id2sym(rb_intern("heap_available_slots"));
  made_key = rb_id2sym(rb_intern("total_allocated_objects"));
  if (const Value lambda = rb_eval_string(compactor_source); is_on_heap(lambda))
    rb_gc_register_mark_object(compactor = lambda);

  const std::size_t majors = statistic("major_gc_count");
  run_now(true);
  return phase == Phase::idle && statistic("major_gc_count") > majors &&
         rb_eval_string("GC.latest_gc_info(:state) == :none") != false_value;
}

bool is_compacting() { return phase == Phase::compacting; }

bool offer_within_call(const coalmine_site& site, Depth depth) {
  const coalmine_injection injection = consult(site, depth, true);
  if (injection != COALMINE_INJECT_NOTHING) arm(injection != COALMINE_INJECT_YOUNG);
  return injection != COALMINE_INJECT_NOTHING;
}

bool end_offer() {
  time_at_end.reset();
  if (phase != Phase::armed) return true;
  object_space::disarm();
  phase = Phase::idle;
  agent->collected(heap, 0);
  return false;
}

bool offer_now(const coalmine_site& site, Depth depth) {
  if (depth == Depth::compacting && compactor == false_value) return false;
  if (consult(site, depth, depth == Depth::young) == COALMINE_INJECT_NOTHING) return false;
  wipe_dead_stack();
  depth == Depth::compacting ? compact(site.caller) : run_now(depth == Depth::full);
  return true;
}

void run_now(bool is_full) {
  arm(is_full);
  rb_ary_new();
  time_at_end.reset();
}

const coalmine_caller& caller() { return running_from; }

}  // namespace coalmine::stress::ruby::collections
