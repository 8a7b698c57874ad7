// One run of the program: its session, and the files that its processes leave.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "stress/driver/runs/invocation.h"
#include "stress/driver/runs/process_log.h"
#include "stress/driver/runs/scratch.h"
#include "stress/session/session.h"
#include "system/child.h"
#include "system/files.h"

namespace coalmine::stress {

Plan plan_for(std::string_view schedule, Guarding guarding);

// Its schedule makes that injection and no other.
Plan plan_aimed_at(const InjectionPoint& point, Guarding guarding);

bool is_stale_use(const Incident& incident);

// Makes a sparse file of zeroes, to share with the processes of a run.
std::shared_ptr<void> map_new_file(const std::filesystem::path& path, std::size_t size);

class Run {
 public:
  explicit Run(const Plan& plan);

  Session& session() const { return *session_; }
  const Plan& plan() const { return session_->plan; }
  std::filesystem::path file(const std::string& name) const { return *folder_ / name; }

  bool is_refusal() const { return plan().schedule.view().starts_with("refuse"); }

  // The reads, writes and releases of blocks that were already freed.
  std::vector<const Incident*> stale_uses() const;

  // How a process of the session was started, if it loaded the preloaded library.
  std::optional<LoggedProcess> logged(std::uint32_t process) const;

  // The words of its command, fit to be printed.
  std::vector<std::string> command_of(std::uint32_t process) const;

  // By pid, the program that each process ran last. Only one that loaded the preloaded library is here.
  std::map<int, std::string> programs() const { return log_->programs(); }

  ProcessLog& log() const { return *log_; }

  // The plan without the avoidances that were added, during the run, for this incident and later ones.
  Plan plan_at(const Incident& incident) const;
  std::map<const Incident*, std::uint32_t> avoidances_before;

  std::shared_ptr<const Invocation> alone;         // null in a run of the whole command
  std::map<std::string, std::string> environment;  // what was added to the user's
  int pid = 0;
  Exit exit;

 private:
  std::shared_ptr<TemporaryFolder> folder_ = std::make_shared<TemporaryFolder>(scratch_folder());
  std::shared_ptr<ProcessLog> log_ = std::make_shared<ProcessLog>(file("processes"));
  std::shared_ptr<Session> session_;
};

}  // namespace coalmine::stress
