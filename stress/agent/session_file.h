#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "stress/session/session.h"

namespace coalmine::stress {

// Null if it cannot.
inline void* map_file(const char* path, std::size_t size, int flags = MAP_SHARED, void* where = nullptr) {
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return nullptr;
  void* pages = mmap(where, size, PROT_READ | PROT_WRITE, flags, file, 0);
  close(file);
  if (pages == MAP_FAILED) return nullptr;
  madvise(pages, size, MADV_RANDOM);  // or each fault would read ahead through the holes
  return pages;
}

// The one that the environment names.
inline Session* map_session() {
  return static_cast<Session*>(map_file(std::getenv(session_variable), sizeof(Session)));
}

}  // namespace coalmine::stress
