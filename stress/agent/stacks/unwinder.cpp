#include "stress/agent/stacks/unwinder.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "stress/agent/machine/pages.h"
#include "stress/agent/stacks/cursor.h"
#include "stress/agent/stacks/wild_jump.h"

namespace coalmine::stress {
namespace {

// Libunwind's own reader tests an address by writing it to a pipe. If the program has closed that pipe and
// reused its descriptors, libunwind closes the program's files. An invalid call of sigprocmask needs none.
bool is_readable(std::uintptr_t address) {
  // A page of the stack that is in use stays, and most reads are of one.
  [[gnu::tls_model("initial-exec")]] static thread_local std::uintptr_t readable_page = 0;
  const bool is_in_stack = address - reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < 1 << 20;
  if (is_in_stack && page_of(address) == readable_page) return true;
  const int callers_errno = errno;
  const bool is_mapped = address != 0 &&
                         syscall(SYS_rt_sigprocmask, -1, address, nullptr, sizeof address) < 0 &&
                         errno != EFAULT;
  errno = callers_errno;
  if (is_mapped && is_in_stack) readable_page = page_of(address);
  return is_mapped;
}

int read_word(unw_addr_space_t, unw_word_t address, unw_word_t* word, int writes, void*) {
  if (!is_readable(address)) return -UNW_EINVAL;
  auto* place = reinterpret_cast<unw_word_t*>(address);
  writes != 0 ? * place = *word : * word = *place;
  return 0;
}

}  // namespace

Unwinder::Unwinder(Session& session, Modules& modules) : session_(session), modules_(modules) {
  unw_get_accessors(unw_local_addr_space)->access_mem = read_word;
}

bool is_inside(ucontext_t& interrupted, void (*function)(void*)) {
  unw_cursor_t cursor;
  bool more = unw_init_local2(&cursor, &interrupted, UNW_INIT_SIGNAL_FRAME) == 0;
  for (int depth = 0; more && depth < 4; ++depth, more = unw_step(&cursor) > 0) {
    if (function_at(cursor).start_ip == reinterpret_cast<unw_word_t>(function)) return true;
  }
  return false;
}

[[gnu::noinline]] CallSite& Unwinder::find(Caller at) {
  CallSite& site = sites_[at.pc];
  if (site.pc != at.pc) {
    const int callers_errno = errno;
    forget_unloaded_code();
    site = learn(at);
    errno = callers_errno;
  }
  return site;
}

namespace {

FrameRule ask_libunwind(const Caller& at, const Module& module) {
  FrameRule rule{};
  unw_context_t registers{};
  unw_cursor_t cursor;
  if (!start_at(at, registers, cursor)) return rule;
  rule.function = module.address_of(function_at(cursor).start_ip).offset;
  if (unw_step(&cursor) <= 0) return rule;

  const unw_word_t top = value_of(cursor, UNW_REG_SP);
  const auto slot_of = [&](unw_regnum_t name) -> unw_word_t {
    unw_save_loc_t place{};
    unw_get_save_loc(&cursor, name, &place);
    return place.type == UNW_SLT_MEMORY && place.u.addr >= at.sp && place.u.addr < top ? place.u.addr : 0;
  };
  const unw_word_t fp_slot = slot_of(UNW_X86_64_RBP);
  const bool has_frame_pointer = fp_slot != 0 && fp_slot == at.fp;
  // Signal frames and realigned frames fit neither rule, so a walk ends there.
  if (slot_of(UNW_REG_IP) != top - 8 || (has_frame_pointer && top != at.fp + 16)) return rule;

  rule.step = has_frame_pointer ? FrameRule::Step::by_frame_pointer : FrameRule::Step::by_size;
  rule.frame_size = top - at.sp;
  rule.saved_fp = fp_slot == 0 ? 0 : top - fp_slot;
  return rule;
}

}  // namespace

CallSite Unwinder::learn(const Caller& at) {
  const Module* module = modules_.containing(at.pc - 1);
  if (module == nullptr) return {{}, at.pc};
  constexpr std::uint64_t scatter = 0x9e3779b97f4a7c15;
  CallSite site{{}, at.pc, (module->id + at.pc - module->base) * scatter, module};
  FrameRule& rule = site;

  const std::uint64_t key = (module->edition + at.pc - module->base) * scatter;
  constexpr std::size_t longest_probe = 8;
  for (std::size_t i = 0; i < longest_probe; ++i) {
    SharedRule& shared = session_.rules[((key >> 40) + i) % session_.rules.size()];
    if (shared.key == key) {
      rule = shared.rule;
      return site;
    }
    if (std::uint64_t nobody = 0; shared.claim.compare_exchange_strong(nobody, key)) {
      rule = shared.rule = ask_libunwind(at, *module);
      shared.key = key;
      return site;
    }
  }
  rule = ask_libunwind(at, *module);
  return site;
}

void Unwinder::forget_unloaded_code() {
  if (!modules_.any_unloaded()) return;
  ++unloads_;
  unw_flush_cache(unw_local_addr_space, 0, 0);
  // Positions point at these, so they stay in place and match nothing.
  for (auto& [pc, site] : sites_) {
    if (site.module != modules_.containing(pc - 1)) site.pc = 0;
  }
}

void Unwinder::capture(const Caller& caller, StackSnapshot& snapshot) {
  snapshot.depth = 0;
  walk(caller, [&](const CallSite& site, std::uintptr_t frame) {
    if (site.module != nullptr) snapshot.stack[snapshot.depth++] = site.activation(frame);
    return snapshot.depth < snapshot.stack.size();
  });
}

void Unwinder::capture(ucontext_t& interrupted, StackSnapshot& snapshot) {
  if (modules_.containing(interrupted.uc_mcontext.gregs[REG_RIP]) == nullptr) {
    if (const auto caller = caller_before_wild_jump(interrupted, modules_, is_readable))
      return capture(*caller, snapshot);
  }
  snapshot.depth = 0;
  unw_cursor_t cursor;
  bool more = unw_init_local2(&cursor, &interrupted, UNW_INIT_SIGNAL_FRAME) == 0;
  for (std::size_t i = 0; more && i < snapshot.stack.size(); ++i) {
    const std::optional<Activation> call = step_out(cursor, modules_, i == 0, more);
    if (call) snapshot.stack[snapshot.depth++] = *call;
  }
}

}  // namespace coalmine::stress
