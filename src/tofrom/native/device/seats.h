/* Which launch and which team a kernel's thread works for. */
#pragma once
#include "../common.h"

struct seat {
  int64_t launch;     /* its tag */
  uintptr_t kind;     /* the same for launches that should take about as long */
  bool is_loop;       /* whether the teams do nothing but share one */
  int team, teams;    /* outside `teams`, 0 of 1 */
  int threads, limit; /* the most that a parallel region gets, and the program's own limit; or 0 */
};

/* For a thread that enters a kernel or a team. Its threads and tasks will share the seat. */
void take_seat(struct seat seat);

/* On a thread that works for no kernel, this has a launch of 0. */
const struct seat *current_seat(void);
