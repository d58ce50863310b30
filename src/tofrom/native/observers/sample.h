/* Keeping the cost of a sampled launch bounded, by counts alone.

   Each actor, each team and the launch may cost so much. An actor that has used up its allowance is
   no longer listened to, which can only hide a race. A team that has used up its own runs on with
   no observer, and the teams after the sample are left to the other cores. So a sample has the
   first iterations of several threads, in each of the first few teams, and all of a small kernel.
 */
#pragma once
#include "base/common.h"

/* An access of up to 8 bytes costs 1. */
enum { ACTOR_COST = 4, PAGE_COST = 64 };

struct sample {
  bool is_bounded, is_listening;
  bool is_partial; /* Some access has gone unseen. */
  bool has_gaps;   /* So may have some synchronisation. */
  int64_t *actor_left, team_left, spent;
  int teams; /* to watch, once that is settled */
};
extern THREAD_LOCAL struct sample *sample;

void begin_sample(bool is_bounded);
void end_sample(void);

/* For an actor that begins: sets its allowance. */
void grant_allowance(int64_t *allowance);
/* Accesses are now those of the actor that has this allowance. */
void listen_to(int64_t *allowance);
/* For a team that begins while no other is running here. */
bool sample_wants_team(int number);

void overspend(void);
static inline void spend(int64_t cost) {
  sample->spent += cost;
  if (((*sample->actor_left -= cost) | (sample->team_left -= cost)) < 0) overspend();
}

/* How many of these the running actor can still pay for. */
static inline size_t affordable(size_t count) { return smaller(count, *sample->actor_left + 1); }
