#include "fuzz/foreign/runtime_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include "stress/driver/runs/environment.h"
#include "system/installation.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t most_memory = 1 << 30;
constexpr std::uint64_t most_scratch = 64 << 20;
constexpr double look_interval = 0.05;

// Emptying a file is slow, so it waits until there is this much.
constexpr std::uint64_t most_output_kept = 1 << 20;

Descriptor create(const fs::path& path) {
  return Descriptor(
      or_throw(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "make " + path.string()));
}

// A runtime's own ceiling also pays for the script's path, so slashes give that one length in every run.
std::string program_file_in(const stress::Run& run, const RuntimeCommand& command) {
  constexpr std::size_t length = 190;
  std::string path = run.file("program" + command.extension);
  if (command.takes_ceiling() && path.size() < length)
    path.insert(path.rfind('/'), length - path.size(), '/');
  return path;
}

bool halve_stack() {
  constexpr rlim_t usual_stack = 8 << 20;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, usual_stack) / 2;
  return setrlimit(RLIMIT_STACK, &limit) == 0;
}

// A program may make a folder that nobody can enter.
void open_up(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!is_directory(entry.symlink_status())) continue;
    permissions(entry.path(), fs::perms::owner_all, ignored);
    open_up(entry.path());
  }
}

}  // namespace

RuntimeProcess::Stream::Stream(const fs::path& path) : file(create(path)) {}

std::string RuntimeProcess::Stream::take() {
  const auto end = static_cast<std::uint64_t>(lseek(file.number(), 0, SEEK_END));
  std::string text(end - std::min(taken, end), 0);
  if (!text.empty())
    text.resize(
        std::max<ssize_t>(pread(file.number(), text.data(), text.size(), static_cast<off_t>(taken)), 0));
  taken = end > most_output_kept && ftruncate(file.number(), 0) == 0 ? 0 : end;
  return text;
}

RuntimeProcess::RuntimeProcess(const RuntimeCommand& command)
    : command_(command),
      run_(std::make_shared<stress::Run>(stress::plan_for("none", stress::Guarding::all))),
      program_file_(program_file_in(*run_, command)),
      scratch_(run_->file("scratch")),
      output_(run_->file("output")),
      errors_(run_->file("errors")) {
  create_directory(scratch_);
}

void RuntimeProcess::write_program(std::string_view text) {
  if (!program_.is_open()) program_ = create(program_file_);
  const auto size = static_cast<off_t>(text.size());
  if (pwrite(program_.number(), text.data(), text.size(), 0) != size ||
      ftruncate(program_.number(), size) != 0)
    or_throw(-1, "write " + program_file_);
}

std::map<std::string, std::string> RuntimeProcess::environment() const {
  std::map<std::string, std::string> variables = stress::environment_for(*run_, false);
  variables.erase(COALMINE_PROCESS_LOG_VARIABLE);
  variables["COALMINE_PROGRAM"] = program_file_;
  variables["TMPDIR"] = scratch_;
  // By a link, since LD_PRELOAD cannot quote every path.
  create_symlink(installed_part("libexec/coalmine/edges.so"), run_->file("edges.so"));
  variables["LD_PRELOAD"] += ':' + run_->file("edges.so").string();
  // A symbolizer would be another process.
  variables["ASAN_OPTIONS"] += fmt::format(
      ":symbolize=0:detect_leaks=0:allocator_may_return_null=1"
      ":max_allocation_size_mb={0}:hard_rss_limit_mb={0}",
      most_memory >> 20);
  variables["UBSAN_OPTIONS"] = "symbolize=0:print_stacktrace=1";
  return variables;
}

void RuntimeProcess::start(const std::string& file, const Options& options) {
  Launch launch{.command = command_.words_for(file, options.ceiling),
                .environment = environment(),
                .directory = command_.directory,
                .output = run_->file("output"),
                .errors = run_->file("errors"),
                .channel = options.serves};
  launch.confine = [options, sandbox = command_.is_confined ? make_sandbox(options.serves) : nullptr] {
    return (!options.halves_stack || halve_stack()) && (!sandbox || sandbox->enter());
  };
  child_.emplace(std::move(launch));
}

std::shared_ptr<Sandbox> RuntimeProcess::make_sandbox(bool serves) const {
  if (serves) {
    const SyscallFilter filter = no_other_processes();
    session().fork_order.filter_length = filter.size();
    std::ranges::copy(filter, session().fork_order.filter.begin());
  }
  return std::make_shared<Sandbox>(Confinement{
      .writable = {scratch_, run_->file("session")},
      .forking = serves                      ? Forking::by_server
                 : command_.starts_processes ? Forking::allowed
                                             : Forking::forbidden,
      .memory = command_.is_sanitized ? 0 : most_memory,  // a sanitizer maps terabytes, and has its own limit
      .first_closed = serves ? reply_descriptor + 1 : request_descriptor});
}

// The kernel bounds each file, but not their number.
bool RuntimeProcess::may_go_on(const Stopwatch& clock, double timeout) const {
  constexpr std::uintmax_t least_charge = 4096;
  std::uintmax_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(scratch_, error); !error && entry != end(entry);
       entry.increment(error)) {
    std::error_code gone;
    const std::uintmax_t size = is_regular_file(entry->symlink_status(gone)) ? entry->file_size(gone) : 0;
    bytes += gone ? 0 : std::max(size, least_charge);
  }
  return clock.seconds() < timeout && bytes < most_scratch;
}

const Exit& RuntimeProcess::wait(double timeout) {
  Child& child = child_.value();
  for (const Stopwatch clock; !child.ends_within(look_interval) && may_go_on(clock, timeout);) continue;
  return child.wait(0);
}

std::optional<std::string> RuntimeProcess::receive(double timeout) {
  Child& child = child_.value();
  for (const Stopwatch clock;;) {
    std::optional<std::string> line = child.receive(look_interval);
    if (line || child.ends_within(0) || !may_go_on(clock, timeout)) return line;
  }
}

std::uint64_t RuntimeProcess::take_output(Exit& exit) {
  const std::uint64_t start = output_.taken;
  exit.output = output_.take();
  exit.errors = errors_.take();
  return start;
}

void RuntimeProcess::empty_scratch() const {
  std::error_code ignored;
  if (is_empty(scratch_, ignored)) return;
  open_up(scratch_);
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch_, ignored))
    remove_all(entry.path(), ignored);
}

}  // namespace coalmine
