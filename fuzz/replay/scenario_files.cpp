#include "fuzz/replay/scenario_files.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include <fstream>

#include "fuzz/replay/file_names.h"
#include "system/descriptor.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

bool is_scenario_name(const fs::path& file) {
  const std::string name = file.filename();
  const std::string last_part = name.substr(name.rfind('-') + 1);  // as of "crash-SHA1"
  return file.extension() == ".scenario" || file.extension() == bytes_extension ||
         is_libfuzzers_digest(last_part);
}

}  // namespace

std::vector<fs::path> scenarios_under(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().filename().native().starts_with('.')) continue;
    if (!entry.is_symlink() && entry.is_directory()) {
      std::ranges::move(scenarios_under(entry.path()), std::back_inserter(files));
    } else if (is_scenario_name(entry.path())) {
      files.push_back(entry.path());
    }
  }
  if (error) throw UsageError(fmt::format("cannot read the folder {}: {}", folder.string(), error.message()));
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> scenarios_in(const std::vector<fs::path>& folders) {
  std::vector<fs::path> files;
  for (const fs::path& folder : folders)
    std::ranges::move(scenarios_under(folder), std::back_inserter(files));
  return files;
}

std::string read_scenario_text(const fs::path& file) try {
  const std::string action = "read " + file.string();
  const Descriptor source(or_throw(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), action));
  or_throw(fcntl(source.number(), F_SETFL, 0), action);
  std::string text;
  if (fs::is_regular_file(file))
    text.reserve(std::min<std::size_t>(fs::file_size(file), max_scenario_bytes) + 1);
  std::array<char, 65536> buffer;
  while (const std::size_t wanted = std::min(buffer.size(), max_scenario_bytes + 1 - text.size())) {
    const ssize_t size = or_throw(read(source.number(), buffer.data(), wanted), action);
    if (size == 0) break;
    text.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return text;
} catch (const std::system_error& error) {
  throw UsageError(error.what());
}

Scenario read_scenario_file(const fs::path& file) try {
  return read_scenario(read_scenario_text(file));
} catch (const ScenarioError& error) {
  throw located(file, error);
}

UsageError located(const fs::path& file, const ScenarioError& error) {
  return UsageError(fmt::format("{}:{}: {}", file.string(), error.line, error.what()));
}

void write_scratch_file(const fs::path& file, std::string_view contents) {
  // Truncating a file that has data makes ext4 flush it.
  fs::remove(file);
  const std::string action = "write " + file.string();
  or_throw(std::ofstream(file) << contents << std::flush ? 0 : -1, action);
}

}  // namespace coalmine
