/* Lets `coalmine stress` inject collections into a runtime, and catch the values that they sweep in flight.
 * Outside `coalmine stress` these calls do nothing beyond what libc's allocator does. All are thread-safe. */
#ifndef COALMINE_PROBE_H
#define COALMINE_PROBE_H

#include <stddef.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { COALMINE_PROCEED, COALMINE_COLLECT, COALMINE_REFUSE } coalmine_action;
enum { COALMINE_CAN_REFUSE = 1 }; /* without it, the answer is never COALMINE_REFUSE */

/* Call this wherever a collection could run. On COALMINE_COLLECT, collect at once, at the next safe point, or
 * not at all; a request that led to no collection is made again. On COALMINE_REFUSE, act as if memory had
 * run out. */
coalmine_action coalmine_consult(size_t bytes, unsigned abilities);

/* Call these before and after every collection, whoever asked for it, on the thread that collects. That must
 * be the thread that was told to, or the collection does not count as injected. */
void coalmine_collecting(void);
void coalmine_collected(void);

/* As libc's, and they accept blocks that libc allocated. Libc does not accept theirs. */
void* coalmine_malloc(size_t size);
void* coalmine_calloc(size_t count, size_t size);
void* coalmine_realloc(void* block, size_t size);
void coalmine_free(void* block);

/* Marks the end of start-up. If it is called, a run with no injection after it is vacuous. */
void coalmine_ready(void);

/* Bracket code that has turned its collector off. They nest, and apply to the calling thread. */
void coalmine_pause(void);
void coalmine_resume(void);

/* These replace the allocator calls in a runtime that keeps its own pages. `coalmine_swept` overwrites the
 * slot, so leave out any header that the sweeper reads. If it returns 0, do not touch or reuse the slot, and
 * ask again in the next sweep. */
void coalmine_born(void* slot, size_t size);
int coalmine_swept(void* slot, size_t size);

/* As `coalmine_born`, for a slot of which nothing has been set. It fills the slot with junk. */
void coalmine_born_unset(void* slot, size_t size);

/* The rest is not for calling. It spares C and C++ a call on the hot paths, once the library has found that
 * it is not under stress. */
extern int coalmine_idle;

#ifdef __GNUC__
#define COALMINE_IDLE() __builtin_expect(__atomic_load_n(&coalmine_idle, __ATOMIC_RELAXED), 1)
#define coalmine_consult(bytes, abilities)                                \
  (COALMINE_IDLE() ? ((void)(bytes), (void)(abilities), COALMINE_PROCEED) \
                   : coalmine_consult(bytes, abilities))
#define coalmine_malloc(size) (COALMINE_IDLE() ? malloc(size) : coalmine_malloc(size))
#define coalmine_calloc(count, size) (COALMINE_IDLE() ? calloc(count, size) : coalmine_calloc(count, size))
#define coalmine_realloc(block, size) (COALMINE_IDLE() ? realloc(block, size) : coalmine_realloc(block, size))
#define coalmine_free(block) (COALMINE_IDLE() ? free(block) : coalmine_free(block))
#define coalmine_born(slot, size) (COALMINE_IDLE() ? ((void)(slot), (void)(size)) : coalmine_born(slot, size))
#define coalmine_born_unset(slot, size) \
  (COALMINE_IDLE() ? ((void)(slot), (void)(size)) : coalmine_born_unset(slot, size))
#define coalmine_swept(slot, size) \
  (COALMINE_IDLE() ? ((void)(slot), (void)(size), 1) : coalmine_swept(slot, size))
#endif

#ifdef __cplusplus
}
#endif

#endif
