#include "probe/agent/scout.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <vector>

#include "probe/agent/session_file.h"
#include "probe/agent/witness.h"

namespace coalmine::stress {
namespace {

struct Mapping {
  char* start;
  char* end;
};

// Those that are writable, apart from the session. Says whether it could list them.
bool list_shared_mappings(const void* session, std::vector<Mapping>& mappings) {
  std::FILE* table = std::fopen("/proc/self/maps", "re");
  if (table == nullptr) return false;
  void* start = nullptr;
  void* end = nullptr;
  for (std::array<char, 5> access{};
       std::fscanf(table, "%p-%p %4s%*[^\n]", &start, &end, access.data()) == 3;) {
    if (access[1] == 'w' && access[3] == 's' && start != session)
      mappings.push_back({static_cast<char*>(start), static_cast<char*>(end)});
  }
  return std::fclose(table) == 0;
}

void end_after(int timer, int signal, std::int64_t microseconds) {
  std::signal(signal, SIG_DFL);
  const itimerval once{.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(timer, &once, nullptr);
}

}  // namespace

std::int64_t Scout::price() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  // Rounded, so that it is the same from run to run.
  const auto resident_kib = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(usage.ru_maxrss));
  return 30'000 + 10 * resident_kib;
}

void Scout::send(std::int64_t steps) {
  const int callers_errno = errno;
  const std::size_t incidents = session_.incidents.items().size();
  std::vector<Mapping> shared;
  // Not fork: the program must get no signal, and none of its handlers may run.
  const long scout = list_shared_mappings(&session_, shared) ? syscall(SYS_clone, 0, 0, 0, 0, 0) : -1;
  if (scout == 0) {
    is_this_process_ = true;
    // It may spin or wait for a thread that is not there.
    end_after(ITIMER_VIRTUAL, SIGVTALRM, 5'000 + 10 * steps);
    end_after(ITIMER_REAL, SIGALRM, 2'000'000);
    const sigset_t none{};
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (map_session(&session_, MAP_PRIVATE | MAP_FIXED) == nullptr) _exit(0);
    for (const auto& [start, end] : shared) mprotect(start, end - start, PROT_READ);
  }
  int status = 0;
  while (scout > 0 && syscall(SYS_wait4, scout, &status, __WCLONE, nullptr) < 0 && errno == EINTR) continue;
  if (status == W_EXITCODE(stale_use_exit, 0) && session_.incidents.items().size() > incidents)
    _exit(stale_use_exit);
  errno = callers_errno;
}

void Scout::prepare_to_report() {
  if (!is_this_process_) return;
  end_after(ITIMER_VIRTUAL, SIGVTALRM, 0);
  if (map_session(&session_, MAP_SHARED | MAP_FIXED) == nullptr) _exit(0);
}

}  // namespace coalmine::stress
