// Where a state's blocks come from: the agent, in place of Lua's stock allocator or beside an embedder's.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "stress/runtimes/lua/allocator_call.h"
#include "stress/runtimes/lua/calibration.h"
#include "stress/runtimes/lua/page_set.h"

namespace coalmine::stress {

class StateMemory {
 public:
  StateMemory(const coalmine_lua_api& lua, lua_State* main_thread, const Calibration& calibration);

  void* resize(coalmine_heap* heap, const AllocatorCall& request, const coalmine_site& site) {
    return source_ == Source::libc
               ? agent->resize(heap, &site, request.block, request.size_before(), request.size)
           : source_ == Source::arena ? resize_outside_arena(heap, request, site)
                                      : resize_with_twin(heap, request, site);
  }

  // Without the agent. Null if this request has to go through it.
  void* resize_unchecked(const AllocatorCall& request);

  void release(coalmine_heap* heap, const AllocatorCall& request, const coalmine_caller& caller) {
    source_ == Source::libc ? agent->release(heap, &caller, request.block, request.old_size)
                            : release_elsewhere(heap, request, caller);
  }

  // Its calls of malloc are not a module's.
  bool is_in_embedders_allocator() const { return is_in_embedders_allocator_; }

 private:
  enum class Source { libc, arena, embedder };

  void* resize_outside_arena(coalmine_heap* heap, const AllocatorCall& request, const coalmine_site& site);
  void* resize_with_twin(coalmine_heap* heap, const AllocatorCall& request, const coalmine_site& site);
  void release_elsewhere(coalmine_heap* heap, const AllocatorCall& request, const coalmine_caller& caller);
  bool is_in_arena(const void* block) const;
  void* noted(void* block);
  void* ask_embedder(void* block, std::size_t old_size, std::size_t size);
  void* take_twin(void* block);

  void* data_ = nullptr;
  const coalmine_lua_allocator allocator_;
  const Source source_;
  bool is_in_embedders_allocator_ = false;

  // LuaJIT's stock allocator has pages of its own, its arena. That keeps the blocks which are older than the
  // adapter, and is never asked again. These are the pages of all the others.
  PageSet later_pages_;

  // An embedder's allocator may count or cap, so it still gets a request for each guarded block.
  std::unordered_map<void*, void*> twins_;
};

}  // namespace coalmine::stress
