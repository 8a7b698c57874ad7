#include "stress/agent/machine/mappings.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <string>

#include "stress/agent/machine/pages.h"

namespace coalmine::stress {

std::vector<Mapping> read_mappings() {
  // Not stdio: another thread may hold its list of files while it waits for this one.
  const int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  std::string table;
  std::array<char, page_size> part;
  ssize_t length = 0;
  while ((length = read(file, part.data(), part.size())) > 0) table.append(part.data(), length);
  close(file);

  // A line is "START-END rwxs OFFSET DEVICE INODE ...".
  std::vector<Mapping> mappings;
  for (char* line = table.data(); length == 0 && *line != '\0'; line = std::strchr(line, '\n') + 1) {
    const std::uintptr_t start = std::strtoul(line, &line, 16);
    const std::uintptr_t end = std::strtoul(line + 1, &line, 16);
    const int access = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
                       (line[3] == 'x' ? PROT_EXEC : 0);
    const bool is_shared = line[4] == 's';
    const std::uint64_t inode =
        is_shared ? std::strtoul(std::strchr(std::strchr(line, ':'), ' '), nullptr, 10) : 0;
    mappings.push_back({start, end, access, is_shared, inode});
  }
  return mappings;
}

}  // namespace coalmine::stress
