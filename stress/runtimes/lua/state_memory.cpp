#include "stress/runtimes/lua/state_memory.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace coalmine::stress {

StateMemory::StateMemory(const coalmine_lua_api& lua, lua_State* main_thread, const Calibration& calibration)
    : allocator_(lua.getallocf(main_thread, &data_)),
      source_(allocator_ != calibration.stock_allocator ? Source::embedder
              : data_ != nullptr                        ? Source::arena
                                                        : Source::libc) {}

void* StateMemory::resize_unchecked(const AllocatorCall& request) {
  if (source_ == Source::embedder || is_in_arena(request.block) || agent->guarded_size(request.block) != 0)
    return nullptr;
  return noted(std::realloc(request.block, request.size));
}

void StateMemory::release_elsewhere(coalmine_heap* heap, const AllocatorCall& request,
                                    const coalmine_caller& caller) {
  void* twin = source_ == Source::embedder ? take_twin(request.block) : nullptr;
  if (twin == request.block || is_in_arena(request.block)) {
    agent->overwrite(request.block, request.old_size);
  } else {
    agent->release(heap, &caller, request.block, request.old_size);
  }
  if (twin != nullptr) ask_embedder(twin, request.old_size, 0);
}

void* StateMemory::resize_outside_arena(coalmine_heap* heap, const AllocatorCall& request,
                                        const coalmine_site& site) {
  if (!is_in_arena(request.block))
    return noted(agent->resize(heap, &site, request.block, request.size_before(), request.size));
  void* block = noted(agent->resize(heap, &site, nullptr, 0, request.size));
  if (block == nullptr) return nullptr;
  std::memcpy(block, request.block, std::min(request.old_size, request.size));
  release(heap, request, site.caller);
  return block;
}

bool StateMemory::is_in_arena(const void* block) const {
  return source_ == Source::arena && block != nullptr && !later_pages_.contains(block);
}

void* StateMemory::noted(void* block) {
  if (source_ == Source::arena) later_pages_.add(block);
  return block;
}

void* StateMemory::resize_with_twin(coalmine_heap* heap, const AllocatorCall& request,
                                    const coalmine_site& site) {
  void* const old_twin = take_twin(request.block);
  void* const twin = ask_embedder(old_twin, request.old_size, request.size);
  const bool was_guarded = old_twin != request.block;
  if (twin == nullptr) {
    if (was_guarded) twins_[request.block] = old_twin;
    return nullptr;
  }
  void* block = agent->allocate_guarded(heap, &site, request.size);
  if (block != nullptr) twins_[block] = twin;
  if (block == nullptr) block = twin;
  const void* contents = was_guarded ? request.block : twin;
  if (block != contents) std::memcpy(block, contents, std::min(request.size_before(), request.size));
  if (was_guarded) agent->release(heap, &site.caller, request.block, request.old_size);
  return block;
}

void* StateMemory::ask_embedder(void* block, std::size_t old_size, std::size_t size) {
  is_in_embedders_allocator_ = true;
  void* result = allocator_(data_, block, old_size, size);
  is_in_embedders_allocator_ = false;
  return result;
}

// The block that the embedder's allocator knows: the same one, unless it is guarded.
void* StateMemory::take_twin(void* block) {
  const auto entry = twins_.extract(block);
  return entry ? entry.mapped() : block;
}

}  // namespace coalmine::stress
