#include "league.h"

#include <pthread.h>

#include "calls.h"
#include "crew.h"
#include "imports.h"
#include "seats.h"

/* Programs ask for a GPU's thousands of teams and threads, and each would cost us a microsecond. */
enum { USUAL_THREADS = 256 };

static bool may_count_teams; /* some image asks for their numbers, and so may rely on them */

struct league {
  struct jobs jobs;
  void (*work)(const void *);
  const void *argument;
  struct seat seat;
};

static void run_team(const struct jobs *jobs, int number) {
  const struct league *league = (const struct league *)jobs;
  struct seat seat = league->seat;
  seat.team = number;
  take_seat(seat);
  league->work(league->argument);
}

static int at_most(int value, int most) { return value < most ? value : most; }

void run_league(void (*work)(const void *), const void *argument, int count, int thread_limit) {
  const struct seat outer = *current_seat();
  int cores = OPENMP(omp_get_num_procs, int, void)();
  int most = cores > USUAL_THREADS ? cores : USUAL_THREADS;
  if (count <= 0) count = OPENMP(omp_get_max_teams, int, void)() ?: cores;
  if (outer.is_loop && !may_count_teams) count = at_most(count, most);
  if (thread_limit <= 0) thread_limit = outer.limit;
  int threads = thread_limit ?: OPENMP(omp_get_teams_thread_limit, int, void)() ?: cores / count;
  threads = at_most(at_most(threads, most / count), OPENMP(omp_get_max_threads, int, void)());
  struct league league = {{run_team, outer.kind, count, cores}, work, argument, outer};
  league.seat.teams = count;
  league.seat.threads = threads ?: 1;
  league.seat.limit = thread_limit;
  run_jobs(&league.jobs);
  take_seat(outer);
}

static THREAD_LOCAL struct clauses {
  int teams, thread_limit;
} pushed;

static void push_teams(UNUSED void *ident, UNUSED int thread, int teams, int limit) {
  pushed = (struct clauses){teams, limit};
}

static void push_teams_between(void *ident, int thread, UNUSED int fewest, int most, int limit) {
  push_teams(ident, thread, most, limit);
}

static void call_team(const void *outlined) {
  int thread = OPENMP(__kmpc_global_thread_num, int, void *)(&nowhere), bound = 0;
  call_outlined(&thread, &bound, outlined);
}

static void fork_teams(UNUSED void *ident, int count, void *function, ...) {
  TAKE_ARGUMENTS(words, count, function);
  struct clauses clauses = pushed;
  pushed = (struct clauses){0};
  run_league(call_team, &(struct outlined){function, count, words}, clauses.teams, clauses.thread_limit);
}

static int team_number(void) { return current_seat()->team; }
static int team_count(void) { return current_seat()->teams; }

static int thread_limit(void) {
  return current_seat()->limit ?: OPENMP(omp_get_thread_limit, int, void)();
}

static int most_threads(void) {
  return at_most(OPENMP(omp_get_max_threads, int, void)(), current_seat()->threads ?: INT32_MAX);
}

/* libomp's reductions exclude only the threads of one team from each other. The compiler commands
   send all of Flang's here, since every thread adds to the same variable. 1 means "combine now". */
static pthread_mutex_t reduction_lock = PTHREAD_MUTEX_INITIALIZER;

EXPORT int __tofrom_reduce(void) {
  pthread_mutex_lock(&reduction_lock);
  return 1;
}

EXPORT void __tofrom_end_reduce(void) { pthread_mutex_unlock(&reduction_lock); }
EXPORT int __tofrom_reduce_nowait(void) __attribute__((alias("__tofrom_reduce")));
EXPORT void __tofrom_end_reduce_nowait(void) __attribute__((alias("__tofrom_end_reduce")));

/* A reduction outside any parallel region is among the teams. */
#define REDUCTION(suffix)                                                                          \
  static int reduce##suffix(void *ident, int thread, int count, size_t size, void *list,           \
                            void *combine, void *lock) {                                           \
    if (!OPENMP(omp_get_level, int, void)()) return __tofrom_reduce();                             \
    return OPENMP(__kmpc_reduce##suffix, int, void *, int, int, size_t, void *, void *, void *)(   \
        ident, thread, count, size, list, combine, lock);                                          \
  }                                                                                                \
  static void end_reduce##suffix(void *ident, int thread, void *lock) {                            \
    if (!OPENMP(omp_get_level, int, void)()) __tofrom_end_reduce();                                \
    else OPENMP(__kmpc_end_reduce##suffix, void, void *, int, void *)(ident, thread, lock);        \
  }
REDUCTION()
REDUCTION(_nowait)

#define WITH_FORTRAN_TWIN(name, function) {#name, function}, {#name "_", function}

void take_over_teams(const struct image *image) {
  static const struct stand_in stand_ins[] = {
      {"__kmpc_push_num_teams", push_teams},
      {"__kmpc_push_num_teams_51", push_teams_between},
      {"__kmpc_fork_teams", fork_teams},
      {"__kmpc_reduce", reduce},
      {"__kmpc_reduce_nowait", reduce_nowait},
      {"__kmpc_end_reduce", end_reduce},
      {"__kmpc_end_reduce_nowait", end_reduce_nowait},
      WITH_FORTRAN_TWIN(omp_get_thread_limit, thread_limit),
      WITH_FORTRAN_TWIN(omp_get_max_threads, most_threads),
  };
  redirect_imports(image, stand_ins, sizeof stand_ins / sizeof *stand_ins);
  static const struct stand_in counters[] = {WITH_FORTRAN_TWIN(omp_get_team_num, team_number),
                                             WITH_FORTRAN_TWIN(omp_get_num_teams, team_count)};
  may_count_teams |= redirect_imports(image, counters, sizeof counters / sizeof *counters);
}
