/* What a logical thread is ordered after.

   Only one logical thread runs at a time, so each moment of a launch belongs to just one of them.
   The accesses that happen before a thread's next one are then a set of moments, and that set is
   nearly always two or three stretches: the launch so far, its team's, and its own. */
#pragma once
#include "base/common.h"

typedef uint32_t moment;

struct stretch {
  moment first, last;
};

/* Sorted and apart. All zeros is the empty set. */
struct knowledge {
  uint32_t count, capacity;
  struct stretch *stretches;
};

void learn(struct knowledge *known, const struct knowledge *news);
/* The moment must be later than all that are known. */
void learn_moment(struct knowledge *known, moment now);
void free_knowledge(struct knowledge *known);

static inline void forget_all(struct knowledge *known) { known->count = 0; }

/* Is the moment known? `alike` becomes the stretch around it that has the same answer. */
bool look_up(const struct knowledge *known, moment when, struct stretch *alike);
