#include "fuzz/foreign/trial_runner.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <sstream>

#include "system/text.h"

namespace coalmine {
namespace {

namespace words = stress::fork_words;

// These bound what programs leave behind: in a child's heap and its guards, and in a session's lists.
constexpr int programs_per_child = 512;
constexpr std::size_t incidents_per_server = 500;
constexpr std::size_t children_per_server = 10'000;

// For a server on a busy machine, beyond the time at which its child kills itself.
constexpr double patience = 10;

struct Usage {
  double seconds;
  long page_faults;
};

Usage usage_of(decltype(RUSAGE_SELF) whom) {
  rusage usage{};
  getrusage(whom, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_minflt};
}

Exit exit_of(int status) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {.code = signal != 0 ? -1 : WEXITSTATUS(status), .signal = signal, .timed_out = signal == SIGKILL};
}

}  // namespace

std::string TrialResult::last_words() const {
  const std::vector<std::string_view> lines = lines_of(exit.errors);
  const auto said = std::ranges::find_if(lines, [](std::string_view line) { return !trimmed(line).empty(); });
  return said == lines.end() ? exit.text() : exit.text() + ": " + std::string(said->substr(0, 200));
}

TrialResult TrialRunner::run(const ForeignScript& script, const TrialOrder& order) {
  if (server_ && (server_->session().incidents.items().size() > incidents_per_server ||
                  server_->session().processes.items().size() > children_per_server))
    server_.reset();
  const bool forks = order.start != Start::afresh && command_.can_fork() && (server_ || start_server());
  TrialResult result = forks ? run_forked(script, order) : run_afresh(script, order);
  if (result.exit.timed_out) result.seconds = std::max(result.seconds, order.seconds);
  trials_seconds_ += result.seconds;
  return result;
}

double TrialRunner::seconds_used() const { return usage_of(RUSAGE_SELF).seconds + trials_seconds_; }

TrialResult TrialRunner::run_forked(const ForeignScript& script, const TrialOrder& order) {
  RuntimeProcess& server = server_.value();
  const std::size_t earlier_incidents = server.session().incidents.items().size();
  server.write_program(script.text);
  write_plan(server, script, order, server.program_file());
  const std::optional<Exit> exit = run_in_server(order);
  TrialResult result = result_of(server, exit.value_or(Exit{.timed_out = true}), earlier_incidents);
  result.was_forked = true;
  result.seconds = result.exit.seconds;
  // A program that prints nothing may have closed its output.
  is_child_spoilt_ = result.incident != nullptr || result.exit.output.empty();
  if (!exit) server_.reset();
  return result;
}

TrialResult TrialRunner::run_afresh(const ForeignScript& script, const TrialOrder& order) {
  RuntimeProcess process(command_);
  const bool copies = order.file.empty() || order.settings.bytes != 0;
  const std::string& file = copies ? process.program_file() : order.file;
  if (copies) process.write_program(script.text);
  write_plan(process, script, order, file);
  process.session().plan.holder_search = order.holder_search;
  const double limit = (order.seconds + command_.start_seconds) * stress::wall_seconds_per_processor_second;
  const Usage before = usage_of(RUSAGE_CHILDREN);
  process.start(file, {.ceiling = order.settings.bytes, .halves_stack = order.halves_stack});
  TrialResult result = result_of(process, process.wait(limit), 0);
  const Usage after = usage_of(RUSAGE_CHILDREN);
  result.seconds = after.seconds - before.seconds;
  result.page_faults = after.page_faults - before.page_faults;
  return result;
}

// A runtime that forks when it is ready has no program's file yet, so it cannot have read one too early.
bool TrialRunner::start_server() {
  using Point = stress::ForkOrder::Point;
  RuntimeProcess& server = server_.emplace(command_);
  programs_in_child_ = 0;
  const bool loops = !command_.loop.empty();
  if (loops) server.write_program(command_.set_up);
  write_plan(server, {}, {.settings = {.guards = false}}, "");
  server.session().fork_order.point = loops ? Point::next_program : Point::ready;
  server.start(loops ? command_.loop : server.program_file(), {.serves = true});
  const std::optional<std::string> reply = server.receive(patience);
  if (!reply || !reply->starts_with(words::serving)) {
    server_.reset();
    return false;
  }
  Exit of_start_up;
  server.take_output(of_start_up);
  return true;
}

// Nothing if the server is lost. The seconds are of processor time.
std::optional<Exit> TrialRunner::run_in_server(const TrialOrder& order) {
  RuntimeProcess& server = server_.value();
  const auto ask = [&](char word) {
    server.send(word);
    return server.receive(order.seconds * stress::wall_seconds_per_processor_second + patience).value_or("");
  };
  const bool reuses =
      order.start == Start::reused && !is_child_spoilt_ && programs_in_child_ < programs_per_child;
  if (programs_in_child_ > 0 && !reuses) {
    programs_in_child_ = 0;
    if (!ask(words::quit).starts_with(words::ended)) return std::nullopt;
  }
  if (programs_in_child_ == 0) childs_seconds_ = 0;
  const std::string reply = ask(programs_in_child_ > 0 ? words::next : words::fork);
  if (!reply.starts_with(words::done) && !reply.starts_with(words::ended)) return std::nullopt;
  programs_in_child_ = reply.starts_with(words::done) ? programs_in_child_ + 1 : 0;
  int status = 0;
  double microseconds = 0;
  std::istringstream(reply.substr(1)) >> status >> microseconds;
  Exit exit = exit_of(status);
  exit.seconds = microseconds / 1e6 - childs_seconds_;
  childs_seconds_ += exit.seconds;
  return exit;
}

void TrialRunner::write_plan(RuntimeProcess& process, const ForeignScript& script, const TrialOrder& order,
                             const std::string& file) const {
  stress::Session& session = process.session();
  const TrialSettings& settings = order.settings;
  const std::optional<SettingsLine> line = settings_line_in(script.text);
  session.trial = {.is_on = true,
                   .is_replay = order.is_replay,
                   .seconds = order.seconds,
                   .first_line = line ? line->number : 0,
                   .waits_for_ready = command_.calls_ready,
                   .collecting = settings.collecting,
                   .one_in = settings.one_in,
                   .seed = settings.seed,
                   .guards = settings.guards,
                   .ceiling = settings.ceiling,
                   .refuses_one_in = settings.refuses_one_in,
                   .aim = {settings.each, order.aimed_consult, order.aimed_context}};
  session.trial.script.assign(file);
  for (const std::size_t canary : script.canary_lines)
    session.trial.has_canary[std::min(canary, stress::most_trial_lines - 1)] = true;
  session.trial_record = {};
  session.trial_feedback.consults = {};
  if (std::exchange(session.trial_feedback.has_edges, false)) session.trial_feedback.edges = {};
}

TrialResult TrialRunner::result_of(RuntimeProcess& process, Exit exit, std::size_t earlier_incidents) {
  TrialResult result{.exit = std::move(exit), .record = process.session().trial_record, .run = process.run()};
  std::uint64_t& printed = result.record.first_refusal.bytes_printed;
  printed -= std::min(printed, process.take_output(result.exit));
  process.empty_scratch();

  const auto all = process.session().incidents.items();
  const auto incidents = all.subspan(std::min(earlier_incidents, all.size()));
  const auto stale = std::ranges::find_if(incidents, stress::is_stale_use);
  if (!incidents.empty()) result.incident = stale != incidents.end() ? &*stale : &incidents.front();
  return result;
}

}  // namespace coalmine
