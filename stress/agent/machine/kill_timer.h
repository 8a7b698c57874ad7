#pragma once

#include <cmath>
#include <csignal>
#include <ctime>

namespace coalmine::stress {

// Kills this process when its time is up. A forked child does not inherit it.
class KillTimer {
 public:
  bool create(clockid_t clock) {
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGKILL;
    return timer_create(clock, &event, &timer_) == 0;
  }

  // 0 stops it.
  void set(double seconds) const {
    const itimerspec when{
        .it_value = {static_cast<time_t>(seconds), static_cast<long>(std::fmod(seconds, 1) * 1e9)}};
    timer_settime(timer_, 0, &when, nullptr);
  }

 private:
  timer_t timer_{};
};

}  // namespace coalmine::stress
