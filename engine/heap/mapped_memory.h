// Memory that goes back to the system when it is freed, which malloc's need not.
#pragma once

#include <cstddef>

namespace coalmine {

// Zeroed memory at a multiple of `alignment`. Throws std::bad_alloc.
char* map_memory(std::size_t bytes, std::size_t alignment);
void unmap_memory(void* memory, std::size_t bytes);

// The memory of a stack or a list that must grow without a consult. A small one is malloc's, and a large one
// is mapped.
char* allocate_entries(std::size_t bytes);
void deallocate_entries(char* memory, std::size_t bytes);
// Keeps the first `used` bytes. A large one is not copied, so it never needs room for both sizes.
char* resize_entries(char* memory, std::size_t bytes, std::size_t new_bytes, std::size_t used);

// Asks malloc to give its free pages back.
void trim_malloc();

}  // namespace coalmine
