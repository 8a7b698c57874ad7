// What the heap needs from the program that embeds it.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace coalmine {

class Host {
 public:
  virtual ~Host() = default;

  // Runs the task later, on the heap's thread, outside the collector. It is harmless once the heap has gone.
  virtual void post(std::function<void()> task) = 0;
  // A finalizer failed, or a husk was touched.
  virtual void warn(std::string_view message) = 0;
};

// The default host: tasks wait for `turn`, and warnings go to standard error.
class HostLoop : public Host {
 public:
  void post(std::function<void()> task) override { tasks_.push_back(std::move(task)); }
  void warn(std::string_view message) override;

  // Runs the tasks that were posted before this call.
  void turn();

 private:
  std::vector<std::function<void()>> tasks_;
};

}  // namespace coalmine
