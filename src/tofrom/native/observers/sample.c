#include "observers/sample.h"

#include "kernel/teams.h"
#include "shadow/observers.h"

enum { TEAM_SHARE = 4, ACTOR_SHARE = 16, FEWEST_TEAMS = 3 };
#define UNBOUNDED (INT64_MAX / 2)

THREAD_LOCAL struct sample *sample;

static void listen(bool is_wanted) {
  if (sample->is_listening != is_wanted) want_every_access(sample->is_listening = is_wanted);
}

void begin_sample(bool is_bounded) {
  if (!sample) sample = zeroed(sizeof *sample);
  *sample = (struct sample){is_bounded, .team_left = is_bounded ? SAMPLE_SIZE : UNBOUNDED};
}

void end_sample(void) { listen(false); }

void grant_allowance(int64_t *allowance) {
  *allowance = sample->is_bounded ? SAMPLE_SIZE / ACTOR_SHARE : UNBOUNDED;
}

void listen_to(int64_t *allowance) {
  sample->actor_left = allowance;
  listen(*allowance >= 0);
}

/* The kernel has turned out to be large. */
static void settle_teams(int fewest) {
  const struct team *team = running_context->team;
  if (sample->teams || !team->league) return;
  sample->teams = team->number < fewest ? fewest : team->number + 1;
  sample->has_gaps |= sample->teams < team->count;
  keep_only_first_teams(sample->teams);
}

void overspend(void) {
  sample->is_partial = true;
  listen(false);
  settle_teams(FEWEST_TEAMS);
  if (sample->team_left >= 0) return;
  sample->has_gaps = true;
  observer = NULL;
}

bool sample_wants_team(int number) {
  if (!sample->is_bounded) return true;
  if (!sample->teams && sample->spent >= SAMPLE_SIZE) keep_only_first_teams(sample->teams = number);
  sample->team_left = SAMPLE_SIZE / TEAM_SHARE;
  if (!sample->teams || number < sample->teams) return true;
  sample->is_partial = sample->has_gaps = true;
  listen(false);
  return false;
}
