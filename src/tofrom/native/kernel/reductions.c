/* Each thread or team adds its own result to the shared variable, in the order of their numbers.
   So a floating-point sum is the same on every run. Threads that end in order never wait here. */
#include <stdatomic.h>

#include "kernel/teams.h"

enum { COMBINE_NOW = 1 };

/* Clang's threads combine within their team, and then the teams with each other. In Flang's
   `distribute parallel do`, every thread adds straight to the league's variable. */
static struct league *league_that_reduces(const struct context *context) {
  const struct region *region = context->region;
  bool is_among_teams =
      region->level ? region->reduces_among_teams : !context->team->is_in_distribute;
  return is_among_teams ? context->team->league : NULL;
}

/* A team's own reduction is the last thing that it does, so no earlier team can be waiting for it
   to go on. That does not hold for its threads. */
static void await_turn_among_teams(struct league *league, const struct context *context) {
  if (!league->reduces) league->reduces = true;
  worker->awaiting_turn++;
  WAIT_UNTIL(earlier_teams_have_ended(context->team, context->region->level > 0), 0, NULL);
  worker->awaiting_turn--;
}

static int begin_reduction(void) {
  struct context *context = SELF;
  struct region *region = context->region;
  struct league *league = league_that_reduces(context);
  if (league) await_turn_among_teams(league, context);
  /* A thread that has cancelled the construct never comes, so the wait for it is given up. */
  uint64_t turn = (uint64_t)context->reductions++ * region->present + context->thread;
  WAIT_UNTIL(region->reductions >= turn || worker->idle_rounds > ROUNDS_BEFORE_SLEEP / 2, 0, NULL);
  if (region->reductions < turn) region->reductions = turn;
  if (league) WAIT_UNTIL(!atomic_exchange(&league->is_combining, true), 0, NULL);
  TELL(acquired(league ? &league->reduction : &region->reduction));
  return COMBINE_NOW;
}
STAND_IN(__kmpc_reduce, begin_reduction);
STAND_IN(__kmpc_reduce_nowait, begin_reduction);

/* Where the construct ends with a barrier, the compilers call that themselves. */
static void end_reduction(void) {
  struct region *region = running_context->region;
  struct league *league = league_that_reduces(running_context);
  TELL(released(league ? &league->reduction : &region->reduction));
  if (league) atomic_store_explicit(&league->is_combining, false, memory_order_release);
  region->reductions++;
}
STAND_IN(__kmpc_end_reduce, end_reduction);
STAND_IN(__kmpc_end_reduce_nowait, end_reduction);
