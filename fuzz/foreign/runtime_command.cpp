#include "fuzz/foreign/runtime_command.h"

#include <fmt/format.h>

#include "fuzz/foreign/trial_runner.h"
#include "stress/ceiling/command_template.h"
#include "stress/driver/runtime_descriptions.h"
#include "system/sandbox_proof.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t far_ceiling = 256 << 20;
constexpr double longest_start = 10;

TrialResult run_set_up(const RuntimeCommand& command, Start start = Start::afresh,
                       std::uint64_t ceiling = 0) {
  return TrialRunner(command).run({command.set_up},
                                  {.settings = {.bytes = ceiling}, .start = start, .seconds = longest_start});
}

bool has_joined(const TrialResult& trial) { return !trial.run->session().processes.items().empty(); }

// Grants only what the command turns out to need.
TrialResult run_as_confined_as_it_can_be(RuntimeCommand& command) {
  const auto run = [&] {
    TrialResult trial = run_set_up(command);
    if (trial.exit.succeeded() || trial.exit.errors.find("Sanitizer") == std::string::npos) return trial;
    command.is_sanitized = true;
    return run_set_up(command);
  };
  command.starts_processes = false;
  TrialResult alone = run();
  if (alone.exit.succeeded() && has_joined(alone)) return alone;
  command.starts_processes = true;
  TrialResult free = run();
  command.starts_processes = free.exit.text() != alone.exit.text() || has_joined(free) != has_joined(alone);
  return command.starts_processes ? free : alone;
}

// A loop belongs to the adapter that is installed beside it.
std::string loop_for(const stress::Session& session) {
  for (const stress::RuntimeDescription& runtime : stress::runtime_descriptions()) {
    for (const auto& module : session.modules.items()) {
      if (module.view() == runtime.adapter && !runtime.loop.empty()) return runtime.loop;
    }
  }
  return "";
}

void learn_forking(RuntimeCommand& command, const TrialResult& afresh) {
  const auto forks_alike = [&] {
    const TrialResult forked = run_set_up(command, Start::forked);
    return forked.was_forked && forked.exit.text() == afresh.exit.text() &&
           forked.exit.output == afresh.exit.output;
  };
  // The flag differs from one program to the next.
  if (command.takes_ceiling()) return;
  command.loop = loop_for(afresh.run->session());
  if (command.can_fork() && forks_alike()) return;
  command.loop.clear();
  command.forks_when_ready = command.calls_ready;
  if (command.can_fork() && !forks_alike()) command.forks_when_ready = false;
}

}  // namespace

bool RuntimeCommand::takes_ceiling() const { return with_ceiling(words, 0) != words; }

std::string RuntimeCommand::program_name() const {
  const auto program = std::ranges::find_if(words, [](const std::string& word) {
    return fs::path(word).filename() != "env" && word.find('=') == std::string::npos;
  });
  return fs::path(program != words.end() ? *program : words.front()).filename();
}

std::vector<std::string> RuntimeCommand::words_for(const std::string& file, std::uint64_t ceiling) const {
  constexpr std::string_view gap = "{file}";
  std::vector<std::string> filled = with_ceiling(words, ceiling != 0 ? ceiling : far_ceiling);
  bool has_gap = false;
  for (std::string& word : filled) {
    for (std::size_t at = 0; (at = word.find(gap, at)) != std::string::npos; at += file.size()) {
      word.replace(at, gap.size(), file);
      has_gap = true;
    }
  }
  if (!has_gap) filled.push_back(file);
  return filled;
}

RuntimeCommand learn_command(std::vector<std::string> words, bool is_confined, std::string extension) {
  if (is_confined) prove_sandbox();
  RuntimeCommand command{std::move(words), is_confined, fs::current_path()};
  learn_set_up(command, std::move(extension), "");
  return command;
}

std::string learn_set_up(RuntimeCommand& command, std::string extension, std::string set_up) {
  command = {command.words, command.is_confined, command.directory, std::move(extension), std::move(set_up)};
  const TrialResult trial = run_as_confined_as_it_can_be(command);
  command.consults = has_joined(trial);
  command.calls_ready = std::ranges::any_of(trial.run->session().processes.items(), &stress::Process::ready);
  command.start_seconds = trial.exit.seconds;
  learn_forking(command, trial);
  return trial.exit.succeeded() ? "" : trial.last_words();
}

std::uint64_t lowest_ceiling_of(const RuntimeCommand& command) {
  const std::string far_ending = run_set_up(command).exit.text();
  const std::uint64_t unit = ceiling_unit(command.words);
  // Some runtimes take a tiny ceiling for none at all, so the search comes down from above.
  std::uint64_t high = far_ceiling;
  const auto suffices = [&](std::uint64_t bytes) {
    return run_set_up(command, Start::afresh, bytes).exit.text() == far_ending;
  };
  while (high / 2 >= unit && suffices(high / 2)) high /= 2;
  for (std::uint64_t low = high / 2; high - low > std::max(unit, high / 256);) {
    const std::uint64_t middle = low + (high - low) / 2;
    (suffices(middle) ? high : low) = middle;
  }
  return (high + unit - 1) / unit * unit;
}

}  // namespace coalmine
