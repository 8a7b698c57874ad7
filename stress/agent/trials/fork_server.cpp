#include "stress/agent/trials/fork_server.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <cstdio>

#include "stress/agent/agent.h"
#include "stress/agent/machine/kill_timer.h"

namespace coalmine::stress {
namespace {

// The command gives its channel as 3 and 4, which are the first numbers that a program would use or close.
constexpr int given_channel = 3;
constexpr int out_of_the_way = 250;
constexpr int failure_exit = 125;

int channel = -1;
KillTimer processor_timer, wall_timer;

void say(char word, int status = 0, const rusage& used = {}) {
  timeval time{};
  timeradd(&used.ru_utime, &used.ru_stime, &time);
  if (dprintf(channel, "%c%d %ld\n", word, status, time.tv_sec * 1'000'000 + time.tv_usec) < 0)
    _exit(failure_exit);
}

char hear() {
  std::array<char, 2> line{};
  ssize_t size = 0;
  while ((size = read(channel, line.data(), line.size())) < 0 && errno == EINTR) continue;
  if (size <= 0) _exit(0);
  return line[0];
}

// Of an instrumented build. It also clears their counters.
void save_edges() {
  static const auto save = reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, "coalmine_save_edges"));
  if (save != nullptr) save();
}

void begin_program() {
  const Agent::Turn agent;
  agent->trial.start_afresh();
  processor_timer.set(agent->trial.session.trial.seconds);
  wall_timer.set(agent->trial.session.trial.seconds * wall_seconds_per_processor_second);
}

void become_child(const ForkOrder& order) {
  if (!processor_timer.create(CLOCK_PROCESS_CPUTIME_ID) || !wall_timer.create(CLOCK_MONOTONIC) ||
      (order.filter_length != 0 && !load_filter(std::span(order.filter).first(order.filter_length))))
    _exit(failure_exit);
  begin_program();
}

// Says whether this is a child now.
bool serve_forks(ForkOrder::Point here, bool may_leave_threads = false) {
  ForkOrder& order = Agent::Turn()->trial.session.fork_order;
  // A fork would leave other threads behind.
  if ((__libc_single_threaded == 0 && !may_leave_threads) ||
      !order.point.compare_exchange_strong(here, ForkOrder::Point::none))
    return false;
  channel = fcntl(given_channel, F_DUPFD_CLOEXEC, out_of_the_way);
  close(given_channel);
  close(given_channel + 1);
  std::fflush(nullptr);
  save_edges();
  say(fork_words::serving);
  for (;;) {
    if (hear() != fork_words::fork) continue;
    const pid_t child = fork();
    if (child < 0) _exit(failure_exit);
    if (child == 0) break;
    int status = 0;
    rusage used{};
    while (wait4(child, &status, 0, &used) < 0 && errno == EINTR) continue;
    say(fork_words::ended, status, used);
  }
  become_child(order);
  return true;
}

}  // namespace

void serve_forks_when_ready() {
  if (Agent::Turn()->trial.is_on()) serve_forks(ForkOrder::Point::ready);
}

void await_next_program(int exit_code, int may_leave_threads) {
  if (channel < 0) {
    if (!serve_forks(ForkOrder::Point::next_program, may_leave_threads != 0)) _exit(exit_code);
    return;
  }
  Agent::Turn()->blocks.check_quarantine();
  std::fflush(stdout);
  save_edges();
  wall_timer.set(0);
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  say(fork_words::done, W_EXITCODE(exit_code, 0), used);
  if (hear() != fork_words::next) _exit(0);
  begin_program();
}

}  // namespace coalmine::stress
