#include "teams.h"

#include <stdlib.h>

#include "../device/calls.h"
#include "history.h"
#include "imports.h"
#include "locks.h"

/* How often a strand may poll in vain before another team is started, which it may be awaiting. */
enum { PATIENCE = 256 };

static void call_on_strand(const void *outlined) {
  int thread = schedule->thread_number, bound = SELF->context.thread;
  /* An earlier region may have had other variables here. */
  forget_accesses((uintptr_t)&thread, sizeof thread);
  call_outlined(&thread, &bound, outlined);
}

static void close_region(struct region *region) {
  WAIT_UNTIL(!region->tasks, 0, NULL);
  acquire(&region->gathered);
  free_knowledge(&region->gathered);
  free_knowledge(&region->passed);
  free_knowledge(&region->ordered);
}

/* A region of one thread, which is the running strand. */
struct lone_region {
  struct region region;
  struct context outer;
};

static struct region region_of(int size, bool is_parallel) {
  const struct region *outer = is_parallel ? SELF->context.region : NULL;
  tick();
  return (struct region){size, outer ? outer->level + 1 : 0,
                         outer ? outer->active_level + (size > 1) : 0, .born = schedule->now,
                         .outer = outer, .outer_thread = SELF->context.thread};
}

static void begin_alone(bool is_parallel) {
  struct lone_region *lone = resized(NULL, sizeof *lone);
  SELF->context.pushed_threads = 0;
  *lone = (struct lone_region){region_of(1, is_parallel), SELF->context};
  SELF->context = (struct context){&lone->region, .wanted_threads = lone->outer.wanted_threads};
}

static void end_alone(void) {
  struct lone_region *lone = (struct lone_region *)SELF->context.region;
  close_region(&lone->region);
  SELF->context = lone->outer;
  free(lone);
}

struct league {
  void (*work)(const void *);
  const void *argument;
  int count, thread_limit, ended;
  struct knowledge results;
};

static void run_team(void *argument) {
  struct league *league = argument;
  struct team team = {SELF->identity.team, league->count, league->thread_limit, schedule->now};
  SELF->team = &team;
  begin_alone(false);
  league->work(league->argument);
  end_alone();
  release(&league->results);
  league->ended++;
}

static void run_teams(void (*work)(const void *), const void *argument, int count, int thread_limit) {
  struct league league = {work, argument, count > 0 ? count : DEFAULT_TEAMS,
                          thread_limit > 0 ? thread_limit : SELF->team->thread_limit, 0, {0}};
  for (int started = 0; started < league.count;) {
    struct strand *strand = new_strand(run_team, &league);
    strand->identity.team = started++;
    start_next(strand);
    schedule->spins = 0;
    WAIT_UNTIL(league.ended == started ||
                   (schedule->spins > PATIENCE && may_add_strands(2 * MOST_THREADS)),
               0, NULL);
  }
  WAIT_UNTIL(league.ended == league.count, 0, NULL);
  acquire(&league.results);
  free_knowledge(&league.results);
}

void run_on_strands(const struct launch *launch, void (*call)(const void *)) {
  take_over_images();
  begin_schedule();
  if (launch->style & STYLE_WATCHED) begin_history();
  struct team initial = {0, 1, launch->threads > 0 ? launch->threads : 0, 0};
  SELF->team = &initial;
  begin_alone(false);
  if (launch->style & STYLE_ONCE_PER_TEAM)
    run_teams(call, launch, launch->teams, launch->threads);
  else
    call(launch);
  end_alone();
  if (history) end_history(launch->style & STYLE_LEAVES_FOOTPRINT);
  forget_locks();
  end_schedule();
}

static void push_teams(UNUSED void *ident, UNUSED int thread, int teams, int limit) {
  schedule->pushed_teams = teams;
  schedule->pushed_limit = limit;
}
STAND_IN(__kmpc_push_num_teams, push_teams);

static void push_teams_between(void *ident, int thread, UNUSED int fewest, int most, int limit) {
  push_teams(ident, thread, most, limit);
}
STAND_IN(__kmpc_push_num_teams_51, push_teams_between);

static void fork_teams(UNUSED void *ident, int count, void *function, ...) {
  TAKE_ARGUMENTS(words, count, function);
  run_teams(call_on_strand, &(struct outlined){function, count, words}, schedule->pushed_teams,
             schedule->pushed_limit);
}
STAND_IN(__kmpc_fork_teams, fork_teams);

static int thread_limit(void) {
  int limit = SELF->team->thread_limit;
  return limit && limit < MOST_THREADS ? limit : MOST_THREADS;
}

static int threads_for(int wanted) {
  if (SELF->context.region->active_level) return 1; /* a GPU does not nest */
  if (wanted <= 0) wanted = SELF->context.wanted_threads;
  if (wanted <= 0) wanted = SELF->team->thread_limit ?: DEFAULT_THREADS;
  return wanted < thread_limit() ? wanted : thread_limit();
}

static void run_thread(void *outlined) {
  struct region *region = SELF->context.region;
  call_on_strand(outlined);
  release(&region->gathered);
  region->ended++;
}

static void run_parallel(struct outlined *outlined, int wanted) {
  int size = threads_for(wanted);
  SELF->context.pushed_threads = 0;
  if (size == 1) {
    begin_alone(true);
    call_on_strand(outlined);
    return end_alone();
  }
  struct region region = region_of(size, true);
  for (int thread = size; thread--;) {
    struct strand *strand = new_strand(run_thread, outlined);
    strand->context.region = &region;
    strand->context.thread = strand->identity.thread = thread;
    start_next(strand);
  }
  WAIT_UNTIL(region.ended == size, 0, NULL);
  close_region(&region);
}

static void fork_threads(UNUSED void *ident, int count, void *function, ...) {
  TAKE_ARGUMENTS(words, count, function);
  run_parallel(&(struct outlined){function, count, words}, SELF->context.pushed_threads);
}
STAND_IN(__kmpc_fork_call, fork_threads);

static void fork_threads_if(UNUSED void *ident, int count, void *function, int condition,
                            int64_t captured) {
  run_parallel(&(struct outlined){function, count, &captured},
               condition ? SELF->context.pushed_threads : 1);
}
STAND_IN(__kmpc_fork_call_if, fork_threads_if);

static void fork_as_on_gpu(UNUSED void *ident, UNUSED int caller, int condition, int threads,
                           UNUSED int binding, void *function, UNUSED void *wrapper,
                           const int64_t *arguments, int64_t count) {
  if (threads <= 0) threads = SELF->context.pushed_threads;
  run_parallel(&(struct outlined){function, count, arguments}, condition ? threads : 1);
}
STAND_IN(__kmpc_parallel_60, fork_as_on_gpu);
STAND_IN(__kmpc_parallel_51, fork_as_on_gpu);

static void push_threads(UNUSED void *ident, UNUSED int thread, int count) {
  SELF->context.pushed_threads = count;
}
STAND_IN(__kmpc_push_num_threads, push_threads);
STAND_IN(__kmpc_push_num_threads_strict, push_threads);

static void set_thread_limit(UNUSED void *ident, UNUSED int thread, int limit) {
  SELF->team->thread_limit = limit;
}
STAND_IN(__kmpc_set_thread_limit, set_thread_limit);

static void begin_serialized(void) { begin_alone(true); }
STAND_IN(__kmpc_serialized_parallel, begin_serialized);
STAND_IN(__kmpc_end_serialized_parallel, end_alone);

void meet_at_barrier(void *caller) {
  struct region *region = SELF->context.region;
  unsigned barriers = region->barriers;
  release(&region->gathered);
  if (++region->arrived == region->size) {
    WAIT_UNTIL(!region->tasks, 0, NULL);
    learn(&region->passed, &region->gathered);
    region->arrived = 0;
    region->barriers++;
  }
  WAIT_UNTIL(region->barriers != barriers, WAITS_FOR_BARRIER, caller);
  acquire(&region->passed);
}

/* Cancellation is off, as on a GPU, so the answer is always 0. */
static int barrier(void) {
  meet_at_barrier(CALLER);
  return 0;
}
STAND_IN(__kmpc_barrier, barrier);
STAND_IN(__kmpc_cancel_barrier, barrier);

static int nothing(void) { return 0; }
STAND_IN(__kmpc_cancel, nothing);
STAND_IN(__kmpc_cancellationpoint, nothing);
STAND_IN(__kmpc_push_proc_bind, nothing);
STAND_IN(__kmpc_end_single, nothing);
STAND_IN(__kmpc_end_master, nothing);
STAND_IN(__kmpc_end_masked, nothing);

/* Any thread may get a `single`, so each goes to another, and the first not to thread 0. */
static int single(void) {
  struct context *context = &SELF->context;
  return (int)(++context->singles % context->region->size) == context->thread;
}
STAND_IN(__kmpc_single, single);

static int masked(UNUSED void *ident, UNUSED int thread, int filter) {
  return SELF->context.thread == filter;
}
static int master(void) { return SELF->context.thread == 0; }
STAND_IN(__kmpc_masked, masked);
STAND_IN(__kmpc_master, master);

static void copy_private(UNUSED void *ident, UNUSED int thread, UNUSED size_t size, void *list,
                         void (*copy)(void *, void *), int is_source) {
  struct region *region = SELF->context.region;
  if (is_source) region->copied = list;
  meet_at_barrier(CALLER);
  if (!is_source) copy(list, region->copied);
  meet_at_barrier(CALLER);
}
STAND_IN(__kmpc_copyprivate, copy_private);

#define QUERY(name, answer)                                                                        \
  static int answer_##name(void) { return answer; }                                                \
  STAND_IN_BOTH(name, answer_##name)

QUERY(omp_get_thread_num, SELF->context.thread);
QUERY(omp_get_num_threads, SELF->context.region->size);
QUERY(omp_get_max_threads, threads_for(0));
QUERY(omp_get_thread_limit, thread_limit());
QUERY(omp_get_team_num, SELF->team->number);
QUERY(omp_get_num_teams, SELF->team->count);
QUERY(omp_get_max_teams, DEFAULT_TEAMS);
QUERY(omp_get_num_procs, MOST_THREADS);
QUERY(omp_get_level, SELF->context.region->level);
QUERY(omp_get_active_level, SELF->context.region->active_level);
QUERY(omp_in_parallel, SELF->context.region->active_level > 0);
QUERY(omp_in_final, SELF->context.is_final);
QUERY(omp_in_explicit_task, SELF->context.task != NULL);

static void set_threads(int count) { SELF->context.wanted_threads = count; }
STAND_IN(omp_set_num_threads, set_threads);

/* Sets `thread` to the ancestor's number in the region. */
static const struct region *region_at(int level, int *thread) {
  const struct region *region = SELF->context.region;
  *thread = SELF->context.thread;
  if (level < 0 || level > region->level) return NULL;
  for (; region->level > level; region = region->outer) *thread = region->outer_thread;
  return region;
}

static int ancestor_at(int level) {
  int thread;
  return region_at(level, &thread) ? thread : -1;
}
STAND_IN(omp_get_ancestor_thread_num, ancestor_at);

static int size_at(int level) {
  int thread;
  const struct region *region = region_at(level, &thread);
  return region ? region->size : -1;
}
STAND_IN(omp_get_team_size, size_at);
