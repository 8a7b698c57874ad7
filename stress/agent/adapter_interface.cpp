// <coalmine/adapter.h>, as it is under stress.
#include <coalmine/adapter.h>

#include "stress/agent/agent.h"
#include "stress/agent/machine/hooks.h"
#include "stress/agent/machine/imports.h"
#include "stress/agent/machine/recovery.h"
#include "stress/agent/module_mallocs.h"
#include "stress/agent/trials/fork_server.h"

namespace coalmine::stress {
namespace {

using Turn = Agent::Turn;
using Site = coalmine_site;
using std::size_t;

void give_up(const char* cause) { Turn()->process->note_broken("the adapter", cause); }

void hook_selected_imports(const void* interpreter, const coalmine_hook* hook) {
  const std::string only(Turn()->plan.only_module.view());
  hook_imports({interpreter, hook, [only](const char* path) { return selects(only, path); }});
}

const void* hook_function(const void* function, void* data, const coalmine_hook* hook) {
  const void* wrapper = hooked(function, data, *hook);
  if (wrapper == nullptr) on_failed_hook();
  return wrapper != nullptr ? wrapper : function;
}

int is_under_test(AttachedHeap* heap, const void* address) {
  const Module* module = Turn(heap)->modules.containing(address);
  return module != nullptr && module != heap->interpreter && module->is_selected && !module->is_hidden &&
                 !module->is_system
             ? 1
             : 0;
}

constexpr coalmine_agent interface{
    .attach =
        [](const coalmine_host* host) {
          AttachedHeap* heap = Turn()->attach(*host);
          heap->has_adapter = true;
          return this_threads_heap = heap;
        },
    .detach = [](AttachedHeap* heap) { Turn(nullptr)->detach(heap); },
    .starting = [] { Turn()->process->is_starting = true; },
    .ready =
        [] {
          Turn()->ready();
          serve_forks_when_ready();
        },
    .give_up = give_up,
    .completes = [](void (*work)(void*), void* data) -> int { return completes([&] { work(data); }); },

    .identify = [](AttachedHeap* heap, Site* site,
                   std::uint64_t key) { Turn(heap)->identify(*heap, *site, key); },
    .call_site = [](const Caller* caller) { return Turn()->contexts.inner_site_of(*caller); },

    .consult = [](AttachedHeap* heap, const Site* site,
                  const coalmine_request* request) { return Turn(heap)->consult(*heap, *site, *request); },
    .collecting = [](AttachedHeap* heap, const Caller* caller) { Turn(heap)->collecting(*heap, *caller); },
    .collected = [](AttachedHeap* heap,
                    int ran) { Turn(heap)->collected(*heap, COALMINE_CALLER(), ran != 0); },
    .will_collect = [](AttachedHeap* heap) { Turn(heap)->will_collect(*heap); },

    .resize =
        [](AttachedHeap* heap, const Site* site, void* block, size_t old_size, size_t size) {
          const Turn agent(heap);
          return block == nullptr ? agent->blocks.allocate(*site, size, Contents::junk)
                                  : agent->blocks.resize(*site, block, old_size, size);
        },
    .release = [](AttachedHeap* heap, const Caller* caller, void* block,
                  size_t size) { Turn(heap)->blocks.release(*caller, block, size); },
    .allocate_guarded =
        [](AttachedHeap* heap, const Site* site, size_t size) {
          return Turn(heap)->blocks.allocate_guarded(*site, size, Contents::junk);
        },
    .guarded_size =
        [](void* block) {
          const Turn agent;
          return agent->blocks.owns(block) ? agent->blocks.size_of(block) : 0;
        },
    .overwrite = [](void* block, size_t size) { Turn()->blocks.overwrite(block, size); },

    .born = [](AttachedHeap* heap, const Site* site, void* slot, size_t size) -> int {
      const Turn agent(heap);
      if (!agent->slots.born(*site, slot, size)) return 0;
      return agent->slots.held.life_of(slot)->is_spared ? 2 : 1;
    },
    .swept = [](AttachedHeap* heap, const Caller* caller, void* slot, size_t size) -> int {
      return Turn(heap)->slots.swept(*caller, slot, size);
    },
    .moved = [](AttachedHeap* heap, const Caller* caller, void* from,
                void* to) { Turn(heap)->slots.moved(*caller, from, to); },
    .forget = [](AttachedHeap* heap, void* slot) { Turn(heap)->slots.held.forget(slot); },
    .check = [](AttachedHeap* heap, const Caller* caller,
                void* slot) { Turn(heap)->slots.check(*caller, slot); },

    .name_function = [](const void* function, const char* name,
                        int is_start_up) { Turn()->functions.name(function, name, is_start_up != 0); },
    .replace_import = [](const char* name, const void* function) { replace_imports({{name, function}}); },
    .hook_imports = hook_selected_imports,
    .hook_function = hook_function,
    .is_under_test = is_under_test,
    .follow_malloc =
        [] {
          static std::once_flag once;
          std::call_once(once, follow_malloc);
        },

    .next_program = await_next_program,
};

}  // namespace

// It must not wait for the agent.
void on_failed_hook() {
  Agent::Interruption()->process->note_broken(
      "the hooks", "a library's calls could not be hooked: its code or imports cannot be written");
}

const coalmine_agent* adapter_interface(unsigned version) {
  return version == COALMINE_ADAPTER_VERSION ? &interface : nullptr;
}

}  // namespace coalmine::stress
