/* The library that a runtime links. It needs only libc: all the work is in the agent, which belongs to the
 * `coalmine` command that is running, and is loaded only then. */
#include <coalmine/probe.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "stress/api/entry_points.h"

int coalmine_idle;
static const coalmine_entry_points* agent;

static void load_agent(void) {
  const int callers_errno = errno;
  const char* path = secure_getenv(COALMINE_AGENT_VARIABLE);
  if (path && !dlsym(RTLD_DEFAULT, "free")) {
    /* The agent would bring a second libc, and with it a second malloc. */
    fputs("coalmine: a program that links libc statically cannot be stressed\n", stderr);
  } else if (path) {
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void* join = library ? dlsym(library, COALMINE_ENTRY_SYMBOL) : NULL;
    if (join) {
      __atomic_store_n(&agent, ((const coalmine_entry_points* (*)(void))join)(), __ATOMIC_RELEASE);
    } else {
      fprintf(stderr, "coalmine: cannot load the agent: %s\n", dlerror());
    }
  }
  __atomic_store_n(&coalmine_idle, agent == NULL, __ATOMIC_RELAXED);
  errno = callers_errno;
}

static inline int under_stress(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (COALMINE_IDLE()) return 0;
  if (!__atomic_load_n(&agent, __ATOMIC_ACQUIRE)) pthread_once(&once, load_agent);
  return agent != NULL;
}

__attribute__((constructor)) static void load_early_if_asked(void) {
  if (secure_getenv(COALMINE_EARLY_VARIABLE)) under_stress();
}

#define CALLER (&(const coalmine_caller)COALMINE_CALLER())

/* Parentheses around a name keep the header's macro from expanding. */

coalmine_action(coalmine_consult)(size_t bytes, unsigned abilities) {
  return under_stress() ? (coalmine_action)agent->consult(CALLER, bytes, abilities) : COALMINE_PROCEED;
}

void coalmine_collecting(void) {
  if (under_stress()) agent->collecting(CALLER);
}

void coalmine_collected(void) {
  if (under_stress()) agent->collected();
}

void*(coalmine_malloc)(size_t size) {
  return under_stress() ? agent->allocate(CALLER, size, 0) : malloc(size);
}

void*(coalmine_calloc)(size_t count, size_t size) {
  size_t bytes;
  if (!under_stress() || __builtin_mul_overflow(count, size, &bytes)) return calloc(count, size);
  return agent->allocate(CALLER, bytes, 1);
}

void*(coalmine_realloc)(void* block, size_t size) {
  return under_stress() ? agent->reallocate(CALLER, block, size) : realloc(block, size);
}

void(coalmine_free)(void* block) { under_stress() ? agent->release(CALLER, block) : free(block); }

void coalmine_ready(void) {
  if (under_stress()) agent->ready();
}

void coalmine_pause(void) {
  if (under_stress()) agent->pause(+1);
}

void coalmine_resume(void) {
  if (under_stress()) agent->pause(-1);
}

void(coalmine_born)(void* slot, size_t size) {
  if (under_stress()) agent->born(CALLER, slot, size);
}

void(coalmine_born_unset)(void* slot, size_t size) {
  if (under_stress()) agent->born_unset(CALLER, slot, size);
}

int(coalmine_swept)(void* slot, size_t size) { return under_stress() ? agent->swept(CALLER, slot, size) : 1; }

const coalmine_agent* coalmine_agent_for(unsigned version) {
  return under_stress() ? agent->agent_for(version) : NULL;
}

void* coalmine_adapter_function(const char* adapter, const char* function) {
  if (!under_stress()) return NULL;
  Dl_info loaded;
  dladdr(agent, &loaded);
  const int folder_length = (int)(strrchr(loaded.dli_fname, '/') - loaded.dli_fname);
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s/runtimes/%s.so", folder_length, loaded.dli_fname, adapter);
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* found = library ? dlsym(library, function) : NULL;
  if (!found) fprintf(stderr, "coalmine: cannot load an adapter: %s\n", dlerror());
  return found;
}
