/* Between the small library that a runtime links, and the agent that it loads under `coalmine stress`. */
#ifndef COALMINE_ENTRY_POINTS_H
#define COALMINE_ENTRY_POINTS_H

#include <coalmine/adapter.h>

#define COALMINE_AGENT_VARIABLE "COALMINE_AGENT"
/* Set if the agent has to see what a program takes from malloc before its first call. */
#define COALMINE_EARLY_VARIABLE "COALMINE_EARLY"
/* Lines of SYMBOL=PATH: a program that has the symbol loads that adapter before it starts. */
#define COALMINE_ADAPTERS_VARIABLE "COALMINE_ADAPTERS"
#define COALMINE_ENTRY_SYMBOL "coalmine_entry_points_1"

typedef struct coalmine_entry_points {
  int (*consult)(const coalmine_caller*, size_t bytes, unsigned abilities);
  void (*collecting)(const coalmine_caller*);
  void (*collected)(void);
  void* (*allocate)(const coalmine_caller*, size_t size, int zeroed);
  void* (*reallocate)(const coalmine_caller*, void* block, size_t size);
  void (*release)(const coalmine_caller*, void* block);
  void (*ready)(void);
  void (*pause)(int change);
  void (*born)(const coalmine_caller*, void* slot, size_t size);
  int (*swept)(const coalmine_caller*, void* slot, size_t size);
  const coalmine_agent* (*agent_for)(unsigned version);
  void (*born_unset)(const coalmine_caller*, void* slot, size_t size);
} coalmine_entry_points;

#endif
