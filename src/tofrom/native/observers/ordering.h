/* What each team, thread and task of a watched launch is ordered after. This is the observer of
   kernel/observer.h. Here any of the three is called an actor. */
#pragma once
#include "observers/knowledge.h"
#include "observers/sample.h"
#include "shadow/observers.h"

enum { REMEMBERED_MOMENTS = 1 << 18 };

/* Who ran at a moment. -1 stands for no team, thread or iteration, and 0 for no task.
   A task of -1 means that it has been forgotten. */
struct identity {
  int64_t first_iteration, last_iteration;
  int32_t team, thread, task;
  moment when;
};

struct actor {
  struct knowledge known;
  struct knowledge fenced; /* at its last flush */
  struct knowledge seen;   /* through relaxed reads, and known after its next flush */
  struct identity identity;
  moment born;
  int64_t allowance;
  struct actor *next_made;
  const void *frame;   /* Its variables lie below this on its stack. */
  struct actor *outer; /* the one before it on that stack, or else the next unused one */
};

struct ordering {
  struct actor *running, *unused_actors, *actors;
  moment now;
  bool is_moment_over;
  struct stretch ordered, unordered; /* the running actor's last answers from `look_up` */
  int tasks;
  struct place *unused_places, *places, **buckets;
  unsigned bucket_bits;
  size_t place_count;
  struct identity identities[REMEMBERED_MOMENTS];
};
extern THREAD_LOCAL struct ordering *ordering;

/* Around a watched launch, on the thread that runs it. */
void begin_ordering(void);
void end_ordering(void);

void begin_moment(void);

/* For an access of the running actor. */
static inline moment present_moment(void) {
  if (ordering->is_moment_over) begin_moment();
  return ordering->now;
}

bool is_on_stack(uintptr_t address);
/* When the part of a stack that holds an address was last handed out, or 0 for other memory. */
moment birth_of_stack(uintptr_t address);
