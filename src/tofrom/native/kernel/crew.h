/* The system threads that run a league's teams: the one that serves the launch, and a helper for
   each other core. Each has a seat, where it shows the others how far it has come. */
#pragma once
#include "base/common.h"

struct seat {
  _Alignas(CACHE_LINE) _Atomic int lowest_team; /* It has no earlier one that has not ended. */
  _Atomic bool is_held_up;                      /* It seems to be waiting for a later team. */
};
enum { NO_TEAM = INT32_MAX };

struct crew {
  _Alignas(CACHE_LINE) _Atomic int unclaimed; /* teams of the present league */
  _Alignas(CACHE_LINE) _Atomic int seated;    /* the leader, and the helpers that have started */
  int cores;
  struct seat *seats;
  struct league *league;
  void (*work)(struct league *,
               struct seat *); /* A helper calls this until no team is unclaimed. */
};

/* The calling thread's, which leads it from the first seat. */
struct crew *own_crew(void);
/* Wake a helper for each unclaimed team, as far as there are cores. */
void invite_helpers(struct crew *crew);
/* For when no team is unclaimed. Returns when no helper is at work. */
void await_helpers(struct crew *crew);
