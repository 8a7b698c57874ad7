#include "fuzz/replay/target_program.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "fuzz/replay/file_names.h"
#include "fuzz/replay/scenario_files.h"
#include "system/installation.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

std::string folder_name_of(const fs::path& file) {
  return absolute(file).lexically_normal().parent_path().filename();
}

}  // namespace

std::vector<TargetProgram> shipped_targets() {
  static const std::vector<TargetProgram> targets = [] {
    const fs::path folder = installed_part("") / "libexec/coalmine/targets";
    if (!exists(folder)) {
      throw std::runtime_error("there is no " + folder.string() +
                               ": only Clang 16 or newer builds the fuzz targets");
    }
    std::vector<TargetProgram> found;
    for (const fs::path& program : fs::directory_iterator(folder)) {
      const bool runs = is_regular_file(program) && access(program.c_str(), X_OK) == 0;
      if (runs && !program.has_extension()) found.push_back({program.filename(), program});
    }
    if (found.empty()) throw std::runtime_error("there are no fuzz targets in " + folder.string());
    std::ranges::sort(found, {}, &TargetProgram::name);
    return found;
  }();
  return targets;
}

TargetProgram find_target(const std::string& name_or_path) {
  const fs::path path = name_or_path;
  std::string names;
  if (!path.has_parent_path()) {
    for (const TargetProgram& target : shipped_targets()) {
      if (name_or_path.empty() ? !target.takes_bytes() : target.name == name_or_path) return target;
      names += (names.empty() ? ": give a path, or one of " : ", ") + target.name;
    }
  }
  if (!is_regular_file(path)) throw UsageError(fmt::format("there is no target '{}'{}", name_or_path, names));
  return {plain_name(path.filename().native()), path.has_parent_path() ? path : "." / path, false};
}

std::vector<fs::path> corpus_folders(const std::vector<std::string>& named) {
  if (named.empty()) return {shortest_path(installed_part("share/coalmine/corpora"))};
  for (const std::string& folder : named) {
    if (!fs::is_directory(folder)) throw UsageError(fmt::format("there is no corpus folder '{}'", folder));
  }
  return {named.begin(), named.end()};
}

std::string home_target(const fs::path& file) {
  const std::string folder = folder_name_of(file);
  const auto has_that_name = [&](const TargetProgram& target) { return target.name == folder; };
  return std::ranges::any_of(shipped_targets(), has_that_name) ? folder : "";
}

std::vector<fs::path> scenarios_for(const TargetProgram& target, const fs::path& folder) {
  std::vector<fs::path> files = scenarios_under(folder);
  std::erase_if(files, [&](const fs::path& file) {
    // The folder that was asked for may have any name.
    const std::string home = file.lexically_relative(folder).has_parent_path() ? home_target(file) : "";
    return !home.empty() && home != target.name;
  });
  return files;
}

bool holds_bytes(const fs::path& file) {
  return file.extension() == bytes_extension || folder_name_of(file) == reader_target;
}

}  // namespace coalmine
