#include "stress/runtimes/lua/state.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace coalmine::stress {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local bool was_asked_for_nothing = false;

enum Note { unknown, retrying, not_retrying };  // on a context

}  // namespace

LuaState::LuaState(lua_State* main_thread, const coalmine_lua_api& lua, bool trusts_interpreter)
    : lua_(lua),
      main_(main_thread),
      calibration_(calibration_of(lua)),
      dialect_(*calibration_.dialect),
      global_state_(dialect_.global_state_of(main_thread)),
      interpreter_(reinterpret_cast<const void*>(calibration_.stock_allocator)),
      calls_(lua_, dialect_),
      memory_(lua, main_thread, calibration_),
      prices_(heap_size(lua, main_thread)),
      threads_(lua_, dialect_, main_thread),
      // With its foreign function interface, a script can keep a pointer by itself.
      has_met_module_(dialect_.family == Dialect::Family::luajit) {
  if (is_linked(lua)) names_.emplace(main_thread, dialect_);
  if (!dialect_.has_emergency_collection()) trigger_.emplace(lua_, main_thread, calibration_);
  const coalmine_host host{.data = this,
                           .name = "lua",
                           .interpreter = trusts_interpreter
                                              ? reinterpret_cast<const void*>(calibration_.stock_allocator)
                                              : nullptr,
                           .adapter = static_cast<const void*>(&agent),
                           .line = line,
                           .function = function};
  heap_ = agent->attach(&host);
}

void LuaState::attach(lua_State* main_thread, const coalmine_lua_api& lua, bool trusts_interpreter) {
  if (lua.getallocf(main_thread, nullptr) != allocate)
    lua.setallocf(main_thread, allocate, new LuaState(main_thread, lua, trusts_interpreter));
}

LuaState* LuaState::of(lua_State* thread) {
  void* self = nullptr;
  return lua_getallocf(thread, &self) == allocate ? static_cast<LuaState*>(self) : nullptr;
}

bool LuaState::is_reached_through(coalmine_lua_allocator allocator, void* data) {
  was_asked_for_nothing = false;
  allocator(data, nullptr, 0, 0);
  return was_asked_for_nothing;
}

void* LuaState::allocate(void* self, void* block, std::size_t old_size, std::size_t size) {
  if (block == nullptr && size == 0) {
    was_asked_for_nothing = true;
    return nullptr;
  }
  coalmine_site site{COALMINE_CALLER()};
  auto* state = static_cast<LuaState*>(self);
  if (state->names_) state->names_->read_closure();
  if (state->trigger_) state->trigger_->notice();
  if (size == 0) {
    state->release({block, old_size, 0}, site.caller);
    return nullptr;
  }
  void* result = state->serve({block, old_size, size}, site);
  state->readable_ = Readable::everything;
  return result;
}

void LuaState::release(const AllocatorCall& request, const coalmine_caller& caller) {
  readable_ = Readable::lines;
  prices_.record(request, nullptr, false);
  threads_.record(request, nullptr);
  memory_.release(heap_, request, caller);
  readable_ = Readable::everything;
  if (reinterpret_cast<std::uintptr_t>(main_) - reinterpret_cast<std::uintptr_t>(request.block) <
      request.old_size) {
    agent->detach(heap_);
    delete this;
  }
}

void* LuaState::serve(const AllocatorCall& request, coalmine_site& site) {
  if (void* block = is_compiling_ ? memory_.resize_unchecked(request) : nullptr) [[unlikely]] {
    prices_.record(request, block, true);
    return block;
  }
  if (collecting_below_ != 0) [[unlikely]]
    end_abandoned_collection(site.caller);
  const bool is_retry = refused_.size != 0 && std::exchange(refused_, {}) == request;
  if (std::exchange(refusal_is_real_, false) && is_retry) {
    threads_.abandon_unbuilt();
    return nullptr;
  }
  if (std::exchange(is_collecting_, false)) {
    // No retry comes from inside a collector's step, where Lua shrinks stacks and can do without.
    agent->collected(heap_, is_retry ? 1 : 0);
    // An emergency collection runs no finalizers, and files would stay open.
    if (is_retry) ask_for_checkpoint_collection();
  }

  // Lua 5.1 and LuaJIT leave everything whole until they have the new block.
  readable_ =
      request.is_new_object() || (trigger_ && request.grows()) ? Readable::everything : Readable::calls;
  if (is_retry) {
    site = {site.caller, refused_at_.context, refused_at_.under_test};
  } else {
    agent->identify(heap_, &site, 0);
  }
  const bool retries = is_retry || request.is_new_object() || retries_at(site);
  if (retries) readable_ = Readable::everything;
  if (!is_retry && request.grows() && must_refuse(request, site, retries)) {
    if (!retries) threads_.abandon_unbuilt();
    if (!trigger_) refused_ = request;
    refused_at_ = site;
    return nullptr;
  }
  void* block = memory_.resize(heap_, request, site);
  if (block == nullptr) {
    if (!retries || is_retry) threads_.abandon_unbuilt();
  } else {
    prices_.record(request, block, retries || site.under_test == 0);
    threads_.record(request, block);
    const bool is_closure = request.is_new_object() && request.old_size == lua_function;
    if (is_closure && site.under_test != 0 && names_) names_->note_closure(block, function(this));
  }
  return block;
}

bool LuaState::retries_at(const coalmine_site& site) const {
  std::atomic_ref note(site.context->note);
  if (note.load(std::memory_order_relaxed) == unknown) {
    const std::uint64_t call_site = agent->call_site(&site.caller);
    note = std::ranges::count(calibration_.retrying_sites, call_site) != 0 ? retrying : not_retrying;
  }
  return note.load(std::memory_order_relaxed) == retrying;
}

bool LuaState::must_refuse(const AllocatorCall& request, const coalmine_site& site, bool retries) {
  const bool follows_checkpoint = std::exchange(has_passed_checkpoint_, false);
  // An injected collection would ignore collectgarbage("stop").
  if (!is_collector_running()) {
    constexpr coalmine_request cannot_collect{};
    if ((request.is_new_object() || trigger_) && !is_in_finalizer())
      agent->consult(heap_, &site, &cannot_collect);
    return false;
  }
  const bool is_fragile = request.is_new_object() && request.old_size == dialect_.fragile_type;
  const bool can_collect = trigger_ ? !follows_checkpoint : retries && !is_fragile;
  const coalmine_request asked{.bytes = request.size,
                               .prices = {.young = is_generational() ? prices_.young(threads_.count()) : 0,
                                          .full = can_collect ? prices_.full() : 0},
                               .can_refuse = 1,
                               .is_emergency = trigger_ ? 0 : 1,
                               .visit = follows_checkpoint ? 0 : visit_place(site)};
  const coalmine_injection injection = agent->consult(heap_, &site, &asked);
  if (injection == COALMINE_INJECT_NOTHING) return false;
  if (injection == COALMINE_INJECT_REFUSAL) {
    refusal_is_real_ = retries;
    return true;
  }
  if (injection == COALMINE_INJECT_YOUNG || trigger_) {
    ask_for_checkpoint_collection();
    return false;
  }
  agent->collecting(heap_, &site.caller);
  return is_collecting_ = true;
}

void LuaState::ask_for_checkpoint_collection() {
  if (!calibration_.restart_collects) return;
  if (trigger_) {
    trigger_->arm();
  } else {
    lua_.gc(main_, gc_restart, 0);
  }
  agent->will_collect(heap_);
}

bool LuaState::wants_collection(const coalmine_caller& caller, std::size_t bytes) {
  if (collecting_below_ != 0) end_abandoned_collection(caller);
  if (!is_collector_running()) return false;
  coalmine_site site{caller};
  agent->identify(heap_, &site, 0);
  site.under_test = 1;  // even where no script has called it
  const coalmine_request asked{
      .bytes = bytes, .prices = {.full = prices_.full()}, .visit = visit_place(site)};
  return agent->consult(heap_, &site, &asked) != COALMINE_INJECT_NOTHING;
}

void LuaState::before_checkpoint(lua_State* thread, const coalmine_caller& caller, std::size_t bytes) {
  if (wants_collection(caller, bytes)) {
    restore_settings();
    collecting_below_ = caller.sp;
    agent->collecting(heap_, &caller);
    lua_.gc(thread, gc_collect, 0);
    collecting_below_ = 0;
    agent->collected(heap_, 1);
  }
  has_passed_checkpoint_ = trigger_.has_value();
}

void LuaState::before_callback(const coalmine_caller& caller) {
  if (trigger_ && wants_collection(caller, 0)) ask_for_checkpoint_collection();
}

void LuaState::before_closure(lua_State* thread, const coalmine_caller& caller, const void* function,
                              int upvalues) {
  if (names_) names_->note_maker(function, LuaState::function(this));
  // In Lua 5.2 one without upvalues is no object.
  if (trigger_ || upvalues != 0) before_checkpoint(thread, caller, 0);
}

// An error in a finalizer leaves the collection for good.
void LuaState::end_abandoned_collection(const coalmine_caller& caller) {
  constexpr std::uintptr_t frames_of_a_collection = 256;
  if (caller.sp + frames_of_a_collection < collecting_below_) return;
  collecting_below_ = 0;
  agent->collected(heap_, 1);
}

void LuaState::restore_settings() {
  if (trigger_) trigger_->disarm();
}

bool LuaState::is_collector_running() const {
  if (!trigger_) return lua_.gc(main_, dialect_.gc_is_running, 0) == 1;
  return !trigger_->is_collector_stopped() && !is_in_finalizer();
}

bool LuaState::is_in_finalizer() const {
  if (trigger_)
    return collecting_below_ != 0 || calls_.is_finalizing(main_) || calls_.is_finalizing(threads_.running(4));
  return lua_.gc(main_, dialect_.gc_is_running, 0) < 0 ||
         calls_.is_finalizing(main_);  // the first from 5.4.4
}

bool LuaState::is_generational() const {
  return calibration_.restart_collects && calibration_.mode &&
         field_at<char>(global_state_, *calibration_.mode) == 1;
}

bool LuaState::are_calls_current() const {
  if (!calibration_.activity) return true;
  const int activity = field_at<int>(global_state_, *calibration_.activity);
  return activity == interpreting || activity == in_native_function;
}

[[gnu::always_inline]] inline int LuaState::visit_place(const coalmine_site& site) {
  has_met_module_ |= site.under_test != 0;
  if (!has_met_module_ || !are_calls_current()) return 0;
  if (!calibration_.activity) return count_visit(site);
  // Some of LuaJIT's functions write their first result over their own frame, and then allocate the second.
  int visit = 0;
  auto count = [&] { visit = count_visit(site); };
  agent->completes([](void* work) { (*static_cast<decltype(count)*>(work))(); }, &count);
  return visit;
}

[[gnu::flatten]] int LuaState::count_visit(const coalmine_site& site) {
  lua_State* thread = threads_.running(4);
  // Without young collections few of a module's hits can have one, so they go to those with new kinds of
  // data.
  const bool tells_data_apart = dialect_.gc_generational == 0 && site.under_test != 0 && is_linked(lua_);
  return places_.visit(site.context->id + (tells_data_apart ? operand_types(thread) : 0), calls_, thread);
}

// A hash of the types on top of the stack, if a native function has put them there.
std::uint64_t LuaState::operand_types(lua_State* thread) const {
  std::uint64_t types = 0;
  calls_.for_each(thread, 1, [&](const LuaCall& call) {
    const int count = calls_.native_function(call) != nullptr ? std::min(lua_gettop(thread), 3) : 0;
    for (int i = 1; i <= count; ++i) types = 16 * types + 1 + lua_type(thread, -i);
  });
  return types * 0x9e3779b97f4a7c15;
}

const char* LuaState::line(void* self, int* line) {
  auto& state = *static_cast<LuaState*>(self);
  if (state.readable_ < Readable::lines || state.memory_.is_in_embedders_allocator()) return nullptr;
  // From 5.4.4, a state that is closing has stopped its collector.
  if (state.dialect_.gc_generational != 0 && state.lua_.gc(state.main_, state.dialect_.gc_is_running) == 0)
    return nullptr;
  if (!state.are_calls_current() &&
      field_at<int>(state.global_state_, state.calibration_.activity.value_or(0)) != collecting_garbage)
    return nullptr;
  return state.threads_.line(*line);
}

const void* LuaState::function(void* self) {
  auto& state = *static_cast<LuaState*>(self);
  if (state.memory_.is_in_embedders_allocator() || !state.are_calls_current()) return nullptr;
  // A module's, or else the interpreter's own if it is innermost.
  const void* found = nullptr;
  bool is_modules = false;
  int level = 0;
  state.calls_.for_each(state.threads_.running(4), 8, [&](const LuaCall& call) {
    if (is_modules) return;
    const void* native = state.calls_.native_function(call);
    is_modules = native != nullptr && !state.interpreter_.holds(native);
    if (level++ == 0 || is_modules) found = native;
  });
  if (found != nullptr && state.names_ && state.readable_ == Readable::everything) state.names_->name(found);
  return found;
}

}  // namespace coalmine::stress
