/* `teams`. A team is the unit of real parallelism: workers claim teams in order, from a counter. */
#pragma once
#include "kernel/crew.h"
#include "kernel/strands.h"

struct league {
  struct outlined body;
  struct context *parent;
  struct crew *crew;
  int count, thread_limit;
  const struct kernel_observer *observer; /* of the leader */
  bool bars_helpers, has_helpers;
  _Atomic bool reduces, is_combining;
  struct meeting fork, join, reduction;
};

/* A count or a limit of 0 leaves the choice to us. */
void run_league(struct outlined body, int count, int thread_limit);

/* With `skips_held_up`, a team that seems to be waiting for a later one counts as ended. */
bool earlier_teams_have_ended(const struct team *team, bool skips_held_up);

/* The leader of a watched league runs every team itself, until the observer calls this. */
void keep_only_first_teams(int count);

/* The running team has been slow, so the rest of its league had better not wait for this worker. */
void call_for_help(void);
/* A strand has polled memory for a whole turn. Enough such turns start another team. */
void note_vain_turns(unsigned turns);
/* None of this worker's strands has gone on for a while. Says whether another team was started. */
bool note_long_wait(void);
