#include "stress/agent/refusals/scout.h"

#include <link.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "stress/agent/agent.h"
#include "stress/agent/detectors/leak_check.h"
#include "stress/agent/machine/imports.h"
#include "stress/agent/machine/kill_timer.h"
#include "stress/agent/machine/mappings.h"
#include "stress/agent/machine/traps.h"
#include "stress/agent/refusals/isolation.h"
#include "stress/agent/session_file.h"
#include "stress/session/forked_refusal.h"
#include "stress/session/process_log_format.h"

namespace coalmine::stress {
namespace {

using Outcome = ForkedRefusal::Outcome;

// The program gets no signal when such a child ends, cannot wait for it, and runs no handler for the fork.
pid_t fork_unseen() {
  const auto child = static_cast<pid_t>(exempt_call(SYS_clone));
  if (child == 0) exempt_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  return child;
}

pid_t wait_for_unseen(pid_t child, int& status) {
  long ended = 0;
  while ((ended = exempt_call(SYS_wait4, child, reinterpret_cast<long>(&status), __WCLONE)) == -EINTR)
    continue;
  return static_cast<pid_t>(ended);
}

// The leak checker makes calls of its own. If it is part of the program, they cannot be told from the
// program's.
std::optional<CodeRange> code_of_leak_checker() {
  dl_find_object found{};
  if (_dl_find_object(leak_checker(), &found) != 0 || *found.dlfo_link_map->l_name == '\0')
    return std::nullopt;
  return CodeRange{reinterpret_cast<std::uintptr_t>(found.dlfo_map_start),
                   reinterpret_cast<std::uintptr_t>(found.dlfo_map_end)};
}

// Most of a check would be a search of the checker's own tables, which are megabytes long. To leave out roots
// can only add leaks, and a run of the command then has the last word.
int iterate_past_leak_checker(int (*visit)(dl_phdr_info*, std::size_t, void*), void* data) {
  static const std::uintptr_t checkers_base = code_of_leak_checker().value_or(CodeRange{}).start;
  auto visit_other = [&](dl_phdr_info* library, std::size_t size) {
    return library->dlpi_addr == checkers_base ? 0 : visit(library, size, data);
  };
  return dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t size, void* next) {
        return (*static_cast<decltype(visit_other)*>(next))(library, size);
      },
      &visit_other);
}

class Scouting {
 public:
  // It is never destroyed, because runtimes allocate in exit handlers.
  static Scouting& instance() {
    static auto& only = *new Scouting(Agent::Turn()->trial.session);
    return only;
  }

  bool is_copy_to_refuse(std::uint64_t context) {
    const auto found = std::ranges::lower_bound(refusals_, context, {}, &ForkedRefusal::context);
    const Agent::Turn agent;
    if (own_ != nullptr || found == refusals_.end() || found->context != context ||
        (found->waits_for_ready && !agent->process->ready))
      return false;
    ForkedRefusal& refusal = *found;
    const int programs_errno = errno;
    std::int32_t nobody = 0;
    if (refusal.claimant == 0 && refusal.claimant.compare_exchange_strong(nobody, agent->process->pid)) {
      if (!is_scout_) send_scout();
      if (is_scout_) fork_copy(refusal);
    }
    if (!is_scout_ && refusal.claimant == agent->process->pid && !refusal.is_marked) {
      Death mark{};
      agent->recorder.describe(mark, COALMINE_CALLER(), Death::Cause::refusal);
      refusal.mark = mark.snapshot;
      refusal.process = session_.processes.index_of(*agent->process);
      refusal.is_marked = true;
    }
    errno = programs_errno;
    return own_ != nullptr;
  }

 private:
  explicit Scouting(Session& session) : session_(session), plan_(session.plan.forked_refusals) {
    const char* path = std::getenv(session_variable);
    const char* log = std::getenv(COALMINE_PROCESS_LOG_VARIABLE);
    if (path == nullptr || log == nullptr || stat(log, &process_log_) != 0) return;
    path_ = path;
    if (void* all = map_file(forked_refusals_file(path_).c_str(), plan_.count * sizeof(ForkedRefusal)))
      refusals_ = {static_cast<ForkedRefusal*>(all), plan_.count};
  }

  // It returns in the scout, and here once the scout has ended.
  void send_scout() {
    // A fork would leave other threads behind.
    if (__libc_single_threaded == 0 || !can_isolate_) return;
    sigset_t all;
    sigset_t programs;
    sigfillset(&all);
    set_signal_mask(SIG_SETMASK, all, &programs);
    const pid_t scout = fork_unseen();
    int status = 0;
    if (scout > 0 && wait_for_unseen(scout, status) == scout)
      can_isolate_ = status != W_EXITCODE(isolation_failure, 0);
    set_signal_mask(SIG_SETMASK, programs, nullptr);
    if (scout == 0) become_scout();
  }

  void become_scout() {
    is_scout_ = true;
    if (!shares_no_memory()) exempt_call(SYS_exit_group);
    // 1 also keeps a core from a program that collects them.
    constexpr rlimit no_core{1, 1};
    setrlimit(RLIMIT_CORE, &no_core);
    const bool checks_leaks = session_.plan.checks_leaks;
    const std::optional<CodeRange> exempt = checks_leaks ? code_of_leak_checker() : CodeRange{};
    if (!exempt || !timer_.create(CLOCK_MONOTONIC) ||
        !isolate([](bool has_exited) { instance().end(has_exited); }, *exempt))
      exempt_call(SYS_exit_group, isolation_failure);
    timer_.set(plan_.seconds);
    incidents_before_ = session_.incidents.items().size();
    has_leak_checker_ = leak_checker() != nullptr;
    if (!checks_leaks) return;
    replace_imports({{"dl_iterate_phdr", reinterpret_cast<const void*>(iterate_past_leak_checker)}});
    check_leaks();  // with the control, which the copies can then do without
  }

  // Coalmine's own is made private first.
  bool shares_no_memory() {
    if (map_file(path_.c_str(), sizeof session_, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, &session_) ==
        nullptr)
      return false;
    const std::vector<Mapping> mappings = read_mappings();
    return !mappings.empty() && std::ranges::all_of(mappings, [&](const Mapping& mapping) {
      void* start = reinterpret_cast<void*>(mapping.start);
      if (!mapping.is_shared || mapping.access == PROT_READ || start == refusals_.data()) return true;
      return mapping.inode == process_log_.st_ino &&
             mmap(start, mapping.end - mapping.start, mapping.access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                  -1, 0) == start;
    });
  }

  void fork_copy(ForkedRefusal& refusal) {
    timer_.set(2 * plan_.seconds);  // to outlast a copy that hangs
    if (running_.size() >= plan_.jobs) reap_copy();
    timer_.set(2 * plan_.seconds);
    const pid_t copy = fork_unseen();
    if (copy > 0) {
      refusal.copy = copy;
      running_.push_back(&refusal);
    }
    if (copy != 0) return;
    own_ = &refusal;
    if (!timer_.create(CLOCK_MONOTONIC)) exempt_call(SYS_exit_group);
    timer_.set(plan_.seconds);
    if (session_.plan.checks_leaks) report_leaks_to(copys_leak_log(path_, refusal.context));
    // A leak checker has to be told which blocks are sealed.
    if (!has_leak_checker_) Agent::Turn()->blocks.guarded.inherit_all();
  }

  void reap_copy() {
    int status = 0;
    const auto ended = std::ranges::find(running_, wait_for_unseen(-1, status), &ForkedRefusal::copy);
    if (ended == running_.end()) return running_.clear();
    // SIGSYS comes of a call that was made with that signal blocked.
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGSYS)
      (*ended)->outcome = WTERMSIG(status) == SIGKILL ? Outcome::hung : Outcome::crashed;
    running_.erase(ended);
  }

  void end(bool has_exited) {
    if (own_ == nullptr) {
      timer_.set(0);
      while (!running_.empty()) reap_copy();
    } else if (has_exited && session_.incidents.items().size() == incidents_before_) {
      const Process& process = *Agent::Interruption()->process;
      own_->was_checked_for_leaks = process.has_leak_checker;
      own_->has_leaks = process.has_leaks;
      own_->outcome = Outcome::exited;
    }
  }

  static constexpr int isolation_failure = 1;

  Session& session_;
  const ForkedRefusalPlan plan_;
  std::string path_;  // of the session
  struct stat process_log_{};
  std::span<ForkedRefusal> refusals_;
  bool can_isolate_ = true;

  bool is_scout_ = false;  // or a copy
  bool has_leak_checker_ = false;
  KillTimer timer_;
  std::size_t incidents_before_ = 0;
  std::vector<ForkedRefusal*> running_;

  ForkedRefusal* own_ = nullptr;  // in a copy
};

}  // namespace

bool is_copy_to_refuse(std::uint64_t context) { return Scouting::instance().is_copy_to_refuse(context); }

}  // namespace coalmine::stress
