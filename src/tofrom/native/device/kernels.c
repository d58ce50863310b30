#include "kernels.h"

#include "../check/mutes.h"
#include "../check/pending.h"
#include "../races/teams.h"
#include "calls.h"
#include "league.h"
#include "seats.h"
#include "team_memory.h"

CALLS_PROGRAM
static void call_kernel(const void *argument) {
  const struct launch *launch = argument;
  if (!(launch->style & STYLE_TAKES_SLOTS)) {
    call_with_words(launch->function, launch->count, launch->parameters);
    return;
  }
  const int64_t *slots[launch->count + 1];
  for (int i = 0; i < launch->count; i++) slots[i] = &launch->parameters[i];
  ((void (*)(const int64_t **))launch->function)(slots);
}

static void run(const struct launch *launch) {
  if (launch->style & STYLE_ON_STRANDS) run_on_strands(launch, call_kernel);
  else if (launch->style & STYLE_ONCE_PER_TEAM)
    run_league(call_kernel, launch, launch->teams, launch->threads);
  else call_kernel(launch);
}

void run_kernel(const struct launch *launch) {
  tofrom_forget_mutes();
  int limit = launch->teams < 0 && launch->threads > 0 ? launch->threads : 0; /* without teams */
  uintptr_t kind = (uintptr_t)launch->function * 64 + __builtin_clzll(launch->trip_count | 1);
  take_seat((struct seat){launch->tag, kind, launch->trip_count > 0, 0, 1, limit, limit});
  bool sees_all = launch->style & (STYLE_WATCHED | STYLE_GUARDED);
  bool notes_writes = (launch->style & (STYLE_WATCHED | STYLE_LEAVES_FOOTPRINT)) == STYLE_LEAVES_FOOTPRINT;
  if (sees_all) want_every_access(true);
  if (notes_writes) footprint_makers++;
  if (launch->team_memory) run_with_team_memory(launch, run);
  else run(launch);
  if (notes_writes) footprint_makers--;
  if (sees_all) want_every_access(false);
}
