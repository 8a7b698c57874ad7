#include "stress/driver/runs/confinement.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <future>

#include "stress/driver/runs/scratch.h"
#include "system/descriptor.h"

namespace coalmine::stress {
namespace {

namespace fs = std::filesystem;

// Every right but those to read and to execute, as far as this kernel knows them.
std::uint64_t rights_to_change() {
  // Older headers lack these, which came with versions 2 and 3.
  constexpr std::uint64_t to_move = 1 << 13;
  constexpr std::uint64_t to_truncate = 1 << 14;
  constexpr std::uint64_t harmless =
      LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
  const long version = syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  return ((to_move - 1) & ~harmless) | (version >= 2 ? to_move : 0) | (version >= 3 ? to_truncate : 0);
}

// It cannot be undone, and binds only the calling thread and its children.
void confine_thread(const std::vector<fs::path>& writable) {
  const std::string action = "confine a process";
  const landlock_ruleset_attr rights{.handled_access_fs = rights_to_change()};
  const Descriptor rules(
      static_cast<int>(or_throw(syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0), action)));
  for (const fs::path& path : writable) {
    const Descriptor folder(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    const landlock_path_beneath_attr rule{rights.handled_access_fs, folder.number()};
    if (folder.is_open())
      or_throw(syscall(SYS_landlock_add_rule, rules.number(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0), action);
  }
  or_throw(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), action);
  or_throw(syscall(SYS_landlock_restrict_self, rules.number(), 0), action);
}

bool holds(const fs::path& folder, const fs::path& inner) {
  std::error_code absent;
  const fs::path outer = fs::canonical(folder, absent);
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

std::vector<fs::path> writable_temporary_folders(const Invocation& process) {
  std::vector<fs::path> writable = temporary_folders();
  if (const auto own = process.settings.find("TMPDIR"); own != process.settings.end() && own->second)
    writable.push_back(process.directory / *own->second);
  std::erase_if(writable, [&](const fs::path& folder) {
    return holds(folder, process.directory) || holds(folder, fs::current_path());
  });
  return writable;
}

}  // namespace

bool can_confine() {
  static const bool works = [] {
    try {
      std::async(std::launch::async, [] { confine_thread({}); }).get();
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }();
  return works;
}

std::map<std::string, std::string> settings_for_confinement(const Invocation& process) {
  const std::vector<fs::path> writable = writable_temporary_folders(process);
  const bool has_usual = std::ranges::count(writable, temporary_folders().front()) != 0;
  if (has_usual || writable.empty() || process.settings.contains("TMPDIR")) return {};
  return {{"TMPDIR", writable.front()}};
}

void start_confined(const Invocation& process, const fs::path& also, const std::function<void()>& start) {
  std::vector<fs::path> writable = writable_temporary_folders(process);
  writable.insert(writable.end(), {"/dev", also});
  std::async(std::launch::async, [&] {
    confine_thread(writable);
    start();
  }).get();
}

}  // namespace coalmine::stress
