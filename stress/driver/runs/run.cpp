#include "stress/driver/runs/run.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <sstream>

#include "stress/driver/secrets.h"
#include "stress/driver/token.h"

namespace coalmine::stress {

Plan plan_for(std::string_view schedule, Guarding guarding) {
  Plan plan{};
  plan.schedule.assign(schedule);
  plan.guarding = guarding;
  plan.last_injection = UINT64_MAX;
  plan.command_pid = getpid();
  return plan;
}

Plan plan_aimed_at(const InjectionPoint& point, Guarding guarding) {
  return plan_for(Token{"", context_name(point.context), point.hit}.aim(), guarding);
}

bool is_stale_use(const Incident& incident) {
  using enum Incident::Kind;
  return incident.kind == read || incident.kind == write || incident.kind == release;
}

std::shared_ptr<void> map_new_file(const std::filesystem::path& path, std::size_t size) {
  const std::string action = "make " + path.string();
  const Descriptor file(or_throw(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), action));
  or_throw(ftruncate(file.number(), static_cast<off_t>(size)), action);
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  or_throw(pages == MAP_FAILED ? -1 : 0, action);
  madvise(pages, size, MADV_RANDOM);
  return {pages, [size](void* start) { munmap(start, size); }};
}

// All zeroes is an empty session.
Run::Run(const Plan& plan)
    : session_(std::static_pointer_cast<Session>(map_new_file(file("session"), sizeof(Session)))) {
  session_->plan = plan;
}

std::vector<const Incident*> Run::stale_uses() const {
  std::vector<const Incident*> uses;
  for (const Incident& incident : session_->incidents.items()) {
    if (is_stale_use(incident)) uses.push_back(&incident);
  }
  return uses;
}

std::optional<LoggedProcess> Run::logged(std::uint32_t process) const {
  const Process& recorded = session_->processes[process];
  const std::vector<LoggedProcess> namesakes = log_->with_pid(recorded.pid);
  // A pid is kept across exec, and comes round again in a long run.
  const auto same = std::ranges::find_if(namesakes, [&](const LoggedProcess& logged) {
    std::string words;
    for (const std::string& word : logged.arguments) words += word + '\0';
    return words.starts_with(recorded.command.view());
  });
  if (namesakes.empty()) return std::nullopt;
  return same != namesakes.end() ? *same : namesakes.front();
}

std::vector<std::string> Run::command_of(std::uint32_t process) const {
  if (const auto found = logged(process)) return Secrets(found->variables).hidden_in(found->arguments);
  std::istringstream text{std::string(session_->processes[process].command.view())};
  std::vector<std::string> words;
  // A word that was cut short is left out, since it could be most of a secret.
  for (std::string word; std::getline(text, word, '\0') && !text.eof();) words.push_back(word);
  return Secrets({}).hidden_in(words);
}

Plan Run::plan_at(const Incident& incident) const {
  Plan then = plan();
  if (avoidances_before.contains(&incident)) then.avoidance_count = avoidances_before.at(&incident);
  return then;
}

}  // namespace coalmine::stress
