#include "stress/driver/runs/scratch.h"

#include <fmt/core.h>

#include <optional>

#include "system/files.h"

namespace coalmine::stress {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t room_to_start = 8 << 20;  // enough for a suite of a few thousand processes
constexpr std::uintmax_t room_when_full = 64 << 10;

// A file system with no limit gives its capacity as 0.
bool has_room(const fs::path& path, std::uintmax_t bytes) {
  const fs::space_info space = fs::space(path);
  return space.capacity == 0 || space.available >= bytes;
}

std::optional<std::string> why_unusable(const fs::path& folder) try {
  if (!needs_no_quoting(folder)) return "has a space, a colon, a quote or a $ in its name";
  const TemporaryFolder attempt(folder);
  if (!has_room(folder, room_to_start)) return "is full";
  return std::nullopt;
} catch (const std::system_error& error) {
  return fmt::format("cannot be written to ({})", error.code().message());
}

}  // namespace

bool needs_no_quoting(const fs::path& path) {
  return path.native().find_first_of(" \t\n:'\"$") == std::string::npos;
}

fs::path first_usable(const std::vector<fs::path>& folders) {
  std::string causes;
  for (const fs::path& folder : folders) {
    const auto cause = why_unusable(fs::absolute(folder));
    if (!cause) return fs::absolute(folder);
    causes += fmt::format("{} {}; ", folder.string(), *cause);
  }
  throw UnusableScratch(causes + "set TMPDIR to a folder that can be used");
}

std::vector<fs::path> temporary_folders() {
  std::vector<fs::path> folders{"/tmp", "/var/tmp", "/dev/shm"};
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != 0) folders.insert(folders.begin(), chosen);
  return folders;
}

const fs::path& scratch_folder() {
  static const fs::path folder = first_usable(temporary_folders());
  return folder;
}

void check_still_usable(const fs::path& file) {
  const char* event = !fs::exists(file)                 ? "was emptied"
                      : !has_room(file, room_when_full) ? "filled up"
                                                        : nullptr;
  if (event == nullptr) return;
  throw UnusableScratch(
      fmt::format("{} {} during the run, so some processes may not have been stressed; "
                  "set TMPDIR to another folder",
                  scratch_folder().string(), event));
}

}  // namespace coalmine::stress
