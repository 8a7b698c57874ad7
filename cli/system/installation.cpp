#include "cli/system/installation.h"

#include <stdexcept>

namespace coalmine {

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path installed_part(const std::filesystem::path& relative) {
  std::filesystem::path part = own_executable().parent_path().parent_path() / relative;
  if (!exists(part)) throw std::runtime_error("this installation is incomplete: it has no " + part.string());
  return part;
}

}  // namespace coalmine
