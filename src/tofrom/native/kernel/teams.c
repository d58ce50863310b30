#include "kernel/teams.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/traps.h"
#include "base/waits.h"
#include "kernel/parallel.h"
#include "kernel/spinning.h"
#include "kernel/team_memory.h"

enum { FEWEST_LOOP_TEAMS = 7, MOST_LOOP_TEAMS = 256, LARGEST_BLOCK = 64 };
enum { PATIENCE_IN_TURNS = 256, MOST_WAITING_STRANDS = 1 << 17 };
/* Waking a helper costs about this much, so a league that takes less is left to its leader. */
enum { PRICE_NANOSECONDS = 10000, PRICE_PER_CORE = 1000, KIND_BITS = 9 };

/* A longer loop gets more teams, so that they spread evenly over many cores while each still has
   enough to do. The number depends on nothing but the loop. */
static int default_teams(const struct team *initial) {
  int64_t trip_count = initial->launch->trip_count, count = FEWEST_LOOP_TEAMS;
  if (initial->device->teams) return initial->device->teams;
  if (trip_count <= 0) return DEFAULT_TEAMS;
  while (count < MOST_LOOP_TEAMS && 4 * count * count < trip_count) count += 1 + count / 8;
  return smaller(count, MOST_LOOP_TEAMS);
}

bool earlier_teams_have_ended(const struct team *team, bool skips_held_up) {
  const struct crew *crew = team->league ? team->league->crew : NULL;
  for (int i = 0; crew && i < crew->seated; i++)
    if (crew->seats[i].lowest_team < team->number && !(skips_held_up && crew->seats[i].is_held_up))
      return false;
  return true;
}

/* This blocks the whole worker, so that the wait changes nothing in the order of its strands. */
static void await_other_workers(void) {
  const struct team *team = running_context->team;
  if (held_library_locks || team != worker->teams) return;
  for (int round = 0; !earlier_teams_have_ended(team, true); round += round < ROUNDS_BEFORE_SLEEP)
    back_off(round);
}

static void show_lowest_team(void) {
  int lowest = worker->teams ? worker->teams->number : worker->next_team;
  atomic_store_explicit(&worker->seat->lowest_team, lowest, memory_order_release);
}

/* Neighbouring teams often write neighbouring bytes, so a worker claims ever longer blocks of them.
   Teams that reduce must end in order, and so are claimed one at a time. */
static bool claim_teams(struct league *league) {
  struct crew *crew = league->crew;
  int left = crew->unclaimed, size;
  do {
    size = league->reduces ? 1 : smaller(worker->block_size, left / (4 * crew->cores) + 1);
    if (!left) return false;
  } while (!atomic_compare_exchange_weak(&crew->unclaimed, &left, left - size));
  worker->next_team = league->count - left;
  worker->end_team = worker->next_team + size;
  return true;
}

static void unlist(const struct team *team) {
  struct team **link = &worker->teams, *before = NULL;
  for (; *link != team; link = &before->next) before = *link;
  if (!(*link = team->next)) worker->last_team = before;
}

static bool run_next_team(struct league *league) {
  if (worker->next_team == worker->end_team && !claim_teams(league)) return false;
  const struct team *initial = league->parent->team;
  if (league->observer && worker->seat == league->crew->seats && !worker->teams)
    observer = league->observer->wants_team(worker->next_team) ? league->observer : NULL;
  struct team team = {
      initial->launch,     initial->device,        league,
      worker->next_team++, .count = league->count, .thread_limit = league->thread_limit};
  *(worker->teams ? &worker->last_team->next : &worker->teams) = &team;
  worker->last_team = &team;
  show_lowest_team();
  run_initial_thread(&team, league->parent, &league->body);
  free_team_copies(&team);
  unlist(&team);
  show_lowest_team();
  if (!worker->teams && worker->seat->is_held_up) worker->seat->is_held_up = false;
  if (worker->block_size < LARGEST_BLOCK) worker->block_size *= 2;
  worker->vain_turns = 0;
  return true;
}

static void run_teams(void *league) {
  while (run_next_team(league)) {}
}

/* As on a GPU with room for them all, a team may wait for one that has not started yet. */
static bool start_another_team(bool may_claim) {
  struct league *league = worker->league;
  bool has_more = worker->next_team < worker->end_team || (may_claim && league->crew->unclaimed);
  if (!has_more || worker->live >= MOST_WAITING_STRANDS) return false;
  start_strand(run_teams, league, league->parent);
  return true;
}

void note_vain_turns(unsigned turns) {
  if (!worker->league || (worker->vain_turns += turns) < PATIENCE_IN_TURNS + 2u * worker->live)
    return;
  worker->vain_turns = 0;
  worker->seat->is_held_up = true;
  if (!start_another_team(true)) sched_yield();
}

bool note_long_wait(void) {
  if (!worker->league) return false;
  if (!worker->awaiting_turn) worker->seat->is_held_up = true;
  return start_another_team(false);
}

static void take_seat(struct league *league, struct seat *seat) {
  seat->lowest_team = 0;
  worker->league = league;
  worker->seat = seat;
  worker->next_team = worker->end_team = worker->vain_turns = 0;
  worker->block_size = 1;
  await_earlier_teams = await_other_workers;
}

static void leave_seat(void) {
  WAIT_UNTIL(worker->live == 1, 0, NULL);
  await_earlier_teams = NULL;
  worker->league = NULL;
  worker->seat->lowest_team = NO_TEAM;
}

static void help(struct league *league, struct seat *seat) {
  if (!worker) become_worker();
  watch_for_spinning();
  launch_tag = league->parent->team->launch->tag;
  running_context = league->parent;
  begin_work();
  take_seat(league, seat);
  run_teams(league);
  leave_seat();
  end_work();
  running_context = NULL;
  launch_tag = 0;
}

void call_for_help(void) {
  struct league *league = worker->league;
  if (!league || league->has_helpers || league->bars_helpers) return;
  league->has_helpers = true;
  invite_helpers(league->crew);
}

void keep_only_first_teams(int count) {
  struct league *league = worker->league;
  int more =
      count > worker->end_team ? smaller(count - worker->end_team, league->crew->unclaimed) : 0;
  league->crew->unclaimed -= more;
  worker->end_team += more;
  league->bars_helpers = false;
  call_for_help();
}

/* Timing decides only whether helpers are woken, which no program can tell. A kernel is expected to
   be as quick as it was last time with a loop of about this length. */
static void lead(struct league *league) {
  static THREAD_LOCAL uintptr_t *quick_kinds;
  if (!quick_kinds) quick_kinds = zeroed(sizeof *quick_kinds << KIND_BITS);
  uint64_t trip_count = league->parent->team->launch->trip_count;
  uintptr_t kind = (uintptr_t)league->body.function * 64 + __builtin_clzll(trip_count | 1);
  uintptr_t *known = &quick_kinds[slot_for(kind, KIND_BITS)];
  int64_t price = PRICE_NANOSECONDS + PRICE_PER_CORE * league->crew->cores, done = 0;
  if (*known != kind) call_for_help();
  int64_t start = nanoseconds();
  while (run_next_team(league)) {
    bool is_power_of_two = !(done & (done + 1)); /* The clock costs as much as a small team. */
    if (is_power_of_two && !league->has_helpers && nanoseconds() - start > 2 * price)
      call_for_help();
    done++;
  }
  *known = done && (nanoseconds() - start) / done * league->count < price ? kind : 0;
}

void run_league(struct outlined body, int count, int thread_limit) {
  struct context *parent = SELF;
  if (worker->league) refuse_in_kernel("a `teams` region inside another");
  struct crew *crew = own_crew();
  const struct team *initial = parent->team;
  struct league league = {body, parent, crew, .count = count > 0 ? count : default_teams(initial)};
  league.thread_limit = thread_limit > 0 ? thread_limit
                                         : initial->thread_limit ?: initial->device->teams_thread_limit;
  league.observer = observer;
  league.bars_helpers = observer != NULL;
  TELL(released(&league.fork));
  take_seat(&league, &crew->seats[0]);
  crew->league = &league;
  crew->work = help;
  crew->unclaimed = league.count;
  if (league.count > 1 && crew->cores > 1 && !observer) lead(&league);
  else run_teams(&league);
  leave_seat();
  end_work();
  await_helpers(crew);
  begin_work();
  TELL(resumed());
  TELL(acquired(&league.join));
  TELL(closed(&league.fork));
  TELL(closed(&league.join));
  TELL(closed(&league.reduction));
}

static void push_teams(UNUSED void *ident, UNUSED int thread, int teams, int limit) {
  SELF->pushed_teams = teams;
  SELF->pushed_limit = limit;
}
STAND_IN(__kmpc_push_num_teams, push_teams);

static void push_teams_between(void *ident, int thread, UNUSED int fewest, int most, int limit) {
  push_teams(ident, thread, most, limit);
}
STAND_IN(__kmpc_push_num_teams_51, push_teams_between);

static void fork_teams(UNUSED void *ident, int count, void *function, ...) {
  TAKE_ARGUMENTS(body, count, function);
  run_league(body, SELF->pushed_teams, SELF->pushed_limit);
}
STAND_IN(__kmpc_fork_teams, fork_teams);
