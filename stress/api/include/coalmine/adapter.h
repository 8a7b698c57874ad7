/* What an adapter uses to put a runtime under `coalmine stress`. <coalmine/probe.h> is the short way in, and
 * is built on this. docs/adapters.md is the guide.
 *
 * Every call is thread-safe, but only one thread at a time may use a heap. */
#ifndef COALMINE_ADAPTER_H
#define COALMINE_ADAPTER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COALMINE_ADAPTER_VERSION 1

/* The registers of a function's caller, from which its stack is walked. That function must not have returned
 * when they are used. */
typedef struct coalmine_caller {
  uintptr_t pc, sp, fp;
} coalmine_caller;

#define COALMINE_CALLER()                                                                             \
  {(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(void*), \
   *(uintptr_t*)__builtin_frame_address(0)}

/* The innermost frames of a native stack. Coalmine counts how often it meets each. */
typedef struct coalmine_context {
  uint64_t id; /* the same in every run */
  int note;    /* the adapter's own; 0 at first */
} coalmine_context;

/* Where an allocation is made. Set `caller`, and `identify` sets the rest. */
typedef struct coalmine_site {
  coalmine_caller caller;
  coalmine_context* context;
  int under_test; /* whether code under test is on the stack; an adapter that knows better may change it */
} coalmine_site;

/* A watch stops at any access to a swept slot. A brief one lasts for a few calls, and a close one costs up to
 * twenty times as much. */
typedef enum { COALMINE_WATCH_NOT, COALMINE_WATCH_BRIEFLY, COALMINE_WATCH_CLOSELY } coalmine_watch;

/* What the adapter supplies for one heap. Any member may be null. */
typedef struct coalmine_host {
  void* data;
  const char* name;        /* of its description, if it is one of the adapters that come with Coalmine */
  const void* interpreter; /* an address in a library that is trusted: then only other libraries are tested */
  const void* adapter;     /* an address in a library whose frames are left out of stacks */
  /* The script's file and line, or null. */
  const char* (*line)(void* data, int* line);
  /* The innermost native function outside the interpreter that a script has called, or null. */
  const void* (*function)(void* data);
  /* For `follow_malloc`: whether the block that the interpreter is taking from malloc is for a module. */
  int (*allocates_for_module)(void* data);
  /* Give this if `check` sees nearly every use of a slot, so that few need a watch. `swept` asks it of each.
   * The advice is a close watch if the stack points into the slot, and a brief one if its death is novel. */
  coalmine_watch (*choose_watch)(void* data, void* slot, coalmine_watch advice);
} coalmine_host;

/* The work of each kind of collection, in units of marking one small object. 0: it cannot run here. */
typedef struct coalmine_prices {
  int64_t young, full, compacting;
} coalmine_prices;

typedef struct coalmine_request {
  size_t bytes;
  coalmine_prices prices;
  int can_refuse;
  int is_emergency; /* production collects here only when memory runs out */
  int visit;        /* 1 to 4 on the first visits to this place in a script; otherwise 0 */
} coalmine_request;

typedef enum {
  COALMINE_INJECT_NOTHING,
  COALMINE_INJECT_YOUNG,
  COALMINE_INJECT_FULL,
  COALMINE_INJECT_COMPACTING,
  COALMINE_INJECT_REFUSAL
} coalmine_injection;

/* A call that goes through a hook. The thunk leaves no copy of its arguments or result on the stack. */
typedef struct coalmine_call {
  const void* function;
  void* data; /* what the adapter gave for this function */
  coalmine_caller caller;
  uintptr_t arguments[6]; /* in registers; `before` may change them, and `after` sees zeros. The rest start at
                             caller.sp. */
  uintptr_t result;       /* for `after` */
  uintptr_t note;         /* the adapter's own, from `before` to `after` */
} coalmine_call;

typedef struct coalmine_hook {
  /* Says whether `after` is wanted, which costs more. `after` is skipped if the function never returns. */
  int (*before)(coalmine_call*);
  void (*after)(coalmine_call*);
  size_t stack_words; /* the most that any of the functions takes on the stack */
  /* For `hook_imports`: the data for a function that a library imports, or null to leave it alone. It
   * must not call the dynamic loader or the agent. */
  void* (*choose)(const char* library, const char* function);
} coalmine_hook;

typedef struct coalmine_heap coalmine_heap;

typedef struct coalmine_agent {
  coalmine_heap* (*attach)(const coalmine_host*);
  void (*detach)(coalmine_heap*);
  void (*starting)(void); /* a process that says this is not checked until it is `ready` */
  void (*ready)(void);
  void (*give_up)(const char* cause); /* this process cannot be checked, so the run is vacuous */
  /* For an experiment on a private layout: runs it, and gives 0 if a fault cut it short. */
  int (*completes)(void (*work)(void*), void* data);

  /* A key other than 0 tells apart calls that share a native stack. It must be the same in every run. */
  void (*identify)(coalmine_heap*, coalmine_site*, uint64_t key);
  /* A hash of the two innermost frames alone. */
  uint64_t (*call_site)(const coalmine_caller*);

  /* Call this wherever a collection could run, with no prices if the collector is off. A request that led to
   * no collection is made again. */
  coalmine_injection (*consult)(coalmine_heap*, const coalmine_site*, const coalmine_request*);
  /* Around a collection, whoever asked for it. `ran` is 0 if it turned out not to, or never began. */
  void (*collecting)(coalmine_heap*, const coalmine_caller*);
  void (*collected)(coalmine_heap*, int ran);
  /* In their place: the runtime will collect within its next few allocations, and will not say when. */
  void (*will_collect)(coalmine_heap*);

  /* Blocks. These two are as libc's realloc and free, and accept its blocks. */
  void* (*resize)(coalmine_heap*, const coalmine_site*, void* block, size_t old_size, size_t size);
  void (*release)(coalmine_heap*, const coalmine_caller*, void* block, size_t size);
  /* For a runtime with another allocator: a block of Coalmine's, or null if this one is not worth a guard. */
  void* (*allocate_guarded)(coalmine_heap*, const coalmine_site*, size_t size);
  /* 0 unless the block is one of Coalmine's. */
  size_t (*guarded_size)(void* block);
  /* For a block that goes back to another allocator. */
  void (*overwrite)(void* block, size_t size);

  /* Slots in the runtime's own pages, as in <coalmine/probe.h>. `born` gives 0 if the slot is not followed,
   * and 2 if its value should be kept alive to get past a known bug. */
  int (*born)(coalmine_heap*, const coalmine_site*, void* slot, size_t size);
  int (*swept)(coalmine_heap*, const coalmine_caller*, void* slot, size_t size);
  void (*moved)(coalmine_heap*, const coalmine_caller*, void* from, void* to);
  void (*forget)(coalmine_heap*, void* slot); /* stops following one that lives on */
  /* Reports a finding, and ends the process, if this slot is followed and has been swept or moved. */
  void (*check)(coalmine_heap*, const coalmine_caller*, void* slot);

  /* Gives the name by which scripts know a native function. */
  void (*name_function)(const void* function, const char* name, int is_start_up);
  /* Sends other libraries' calls of a function to a replacement, in those that are loaded later too. */
  void (*replace_import)(const char* name, const void* replacement);
  /* Sends through a hook the calls that other libraries make into the one which holds this address, in those
   * that are loaded later too. A library is hooked when something is first looked up in it. */
  void (*hook_imports)(const void* interpreter, const coalmine_hook*);
  /* A function that calls this one through a hook, or this one if none can be made. Hooks must last for ever.
   */
  const void* (*hook_function)(const void* function, void* data, const coalmine_hook*);
  /* Whether the library that holds this address is under test: not the interpreter, and chosen by any --only.
   */
  int (*is_under_test)(coalmine_heap*, const void* address);
  /* Guards what modules take from malloc while the heap's `function` is not null. */
  void (*follow_malloc)(void);

  /* Only for the loop that a runtime's description names: says how a program of `coalmine fuzz` ended, and
   * returns, perhaps in a forked child, once the next is in its file. A process that has had threads is
   * forked only if the child can do without them. */
  void (*next_program)(int exit_code, int may_leave_threads);
} coalmine_agent;

/* Null outside `coalmine stress`, or if that command does not offer this version. */
const coalmine_agent* coalmine_agent_for(unsigned version);

/* A function of one of the adapters that come with Coalmine. Null outside `coalmine stress`. */
void* coalmine_adapter_function(const char* adapter, const char* function);

#ifdef __cplusplus
}
#endif

#endif
