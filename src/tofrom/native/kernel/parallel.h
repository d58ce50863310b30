/* Parallel regions, and the constructs that act on all of a region's threads. */
#pragma once
#include "kernel/strands.h"

/* Run the one thread that a team, or a whole kernel, starts with. */
void run_initial_thread(struct team *team, const struct context *parent,
                        const struct outlined *body);

/* The most threads that a region of the running team can have, and how many one gets unasked. */
int thread_limit(void);
int default_threads(void);

void run_unstarted_threads(void *region);

/* For a thread that is about to wait. Says whether another thread of its region had yet to start.
 */
static inline bool start_next_thread(void) {
  struct region *region = running_context->active;
  if (!region || region->started == region->present) return false;
  start_strand(run_unstarted_threads, region, running_context);
  return true;
}
