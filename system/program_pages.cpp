#include "system/program_pages.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <span>
#include <string>

namespace coalmine {
namespace {

bool may_be_debugged() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line == "TracerPid:\t0") return false;
  }
  return true;
}

int release_pages_of(dl_phdr_info* file, std::size_t, void*) {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  for (const auto& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
    const std::uintptr_t start = (file->dlpi_addr + segment.p_vaddr + page - 1) / page * page;
    const std::uintptr_t end = (file->dlpi_addr + segment.p_vaddr + segment.p_memsz) / page * page;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0 && start < end)
      madvise(reinterpret_cast<void*>(start), end - start,
              MADV_DONTNEED);  // NOLINT(performance-no-int-to-ptr)
  }
  return 0;
}

}  // namespace

void release_program_pages() {
  if (!may_be_debugged()) dl_iterate_phdr(release_pages_of, nullptr);
}

}  // namespace coalmine
