#include "stress/agent/trials/fork_server.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <cstdio>

#include "stress/agent/agent.h"

namespace coalmine::stress {
namespace {

// The command gives its channel as 3 and 4, which are the first numbers that a program would use or close.
constexpr int given_channel = 3;
constexpr int out_of_the_way = 250;
constexpr int failure_exit = 125;

int channel = -1;
timer_t processor_timer, wall_timer;

void say(char word, int status = 0, const rusage& used = {}) {
  timeval time{};
  timeradd(&used.ru_utime, &used.ru_stime, &time);
  if (dprintf(channel, "%c%d %ld\n", word, status, time.tv_sec * 1'000'000 + time.tv_usec) < 0) _exit(failure_exit);
}

char hear() {
  std::array<char, 2> line{};
  ssize_t size = 0;
  while ((size = read(channel, line.data(), line.size())) < 0 && errno == EINTR) continue;
  if (size <= 0) _exit(0);
  return line[0];
}

// 0 stops the clock.
void kill_after(timer_t timer, double seconds) {
  const itimerspec when{
      .it_value = {static_cast<time_t>(seconds), static_cast<long>(std::fmod(seconds, 1) * 1e9)}};
  timer_settime(timer, 0, &when, nullptr);
}

// Of an instrumented build. It also clears their counters.
void save_edges() {
  static const auto save = reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, "coalmine_save_edges"));
  if (save != nullptr) save();
}

void begin_program() {
  const Agent::Turn agent;
  agent->trial.start_afresh();
  kill_after(processor_timer, agent->trial.session.trial.seconds);
  kill_after(wall_timer, agent->trial.session.trial.seconds * wall_seconds_per_processor_second);
}

void become_child(const ForkOrder& order) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &processor_timer) != 0 ||
      timer_create(CLOCK_MONOTONIC, &event, &wall_timer) != 0 ||
      (order.filter_length != 0 && !load_filter(std::span(order.filter).first(order.filter_length))))
    _exit(failure_exit);
  begin_program();
}

// Says whether this is a child now.
bool serve_forks(ForkOrder::Point here) {
  ForkOrder& order = Agent::Turn()->trial.session.fork_order;
  // A fork would leave other threads behind.
  if (__libc_single_threaded == 0 || !order.point.compare_exchange_strong(here, ForkOrder::Point::none))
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

void await_next_program(int exit_code) {
  if (channel < 0) {
    if (!serve_forks(ForkOrder::Point::next_program)) _exit(exit_code);
    return;
  }
  Agent::Turn()->blocks.check_quarantine();
  std::fflush(stdout);
  save_edges();
  kill_after(wall_timer, 0);
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  say(fork_words::done, W_EXITCODE(exit_code, 0), used);
  if (hear() != fork_words::next) _exit(0);
  begin_program();
}

}  // namespace coalmine::stress
