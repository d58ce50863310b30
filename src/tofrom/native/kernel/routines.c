/* The omp_ routines that ask where a thread is, or change its settings. */
#include <time.h>

#include "base/crossing.h"
#include "base/images.h"
#include "kernel/parallel.h"
#include "shadow/shadow.h"

enum { SCHEDULE_STATIC = 1, SCHEDULE_AUTO = 4, SCHEDULE_KIND_MASK = 0xff };

#define QUERY(name, answer, ...)                                                                   \
  static int answer_##name(void) { return answer; }                                                \
  STAND_IN_BOTH(name, answer_##name, __VA_ARGS__)

/* An image's constructors run before it is listed. */
static int device_number(void) {
  int device = device_of_code((uintptr_t)SELF->team->launch->function);
  return device >= 0 ? device : this_device >= 0 ? this_device : 0;
}

QUERY(__kmpc_global_thread_num, thread_identifier);
QUERY(omp_get_thread_num, SELF->thread, .tells_threads_apart = true);
QUERY(omp_get_num_threads, SELF->region->size);
QUERY(omp_get_max_threads, default_threads());
QUERY(omp_get_thread_limit, thread_limit());
QUERY(omp_get_num_procs, MOST_THREADS);
QUERY(omp_get_team_num, SELF->team->number);
QUERY(tofrom_acc_is_workers_turn, SELF->team->number == 1); /* See toolchain/openacc/schedules.py. */
QUERY(omp_get_num_teams, SELF->team->count);
QUERY(omp_get_max_teams, SELF->team->device->teams ?: DEFAULT_TEAMS);
QUERY(omp_get_teams_thread_limit, SELF->team->device->teams_thread_limit ?: MOST_THREADS);
QUERY(omp_get_level, SELF->region->level);
QUERY(omp_get_active_level, SELF->active != NULL);
QUERY(omp_in_parallel, SELF->active != NULL);
QUERY(omp_get_max_active_levels, SELF->settings.active_levels);
QUERY(omp_get_supported_active_levels, 1);
QUERY(omp_get_nested, false);
QUERY(omp_get_dynamic, SELF->settings.is_dynamic);
QUERY(omp_get_cancellation, SELF->team->device->may_cancel);
QUERY(omp_get_max_task_priority, SELF->team->device->most_task_priority);
QUERY(omp_in_final, SELF->is_final);
QUERY(omp_in_explicit_task, SELF->task != NULL);
QUERY(omp_get_default_device, SELF->settings.default_device);
QUERY(omp_get_device_num, device_number());
QUERY(omp_get_num_devices, device_count);
QUERY(omp_get_initial_device, device_count);
QUERY(omp_is_initial_device, false);

/* As on a GPU, there are no places and no binding. */
QUERY(omp_get_proc_bind, 0);
QUERY(omp_get_num_places, 0);
QUERY(omp_get_place_num, -1);
QUERY(omp_get_place_num_procs, 0);
QUERY(omp_get_partition_num_places, 0);
STAND_IN_BOTH(omp_get_place_proc_ids, do_nothing);
STAND_IN_BOTH(omp_get_partition_place_nums, do_nothing);
STAND_IN_BOTH(omp_set_nested, do_nothing);

#define SETTER(name, setting, is_valid, value)                                                     \
  static int change_##name(int number) {                                                           \
    if (is_valid) SELF->setting = value;                                                           \
    return 0;                                                                                      \
  }                                                                                                \
  STAND_IN_WITH_NUMBER(name, int, change_##name)

SETTER(omp_set_num_threads, settings.threads, number > 0, number);
SETTER(omp_set_dynamic, settings.is_dynamic, true, number != 0);
SETTER(omp_set_max_active_levels, settings.active_levels, number >= 0, number > 0);
SETTER(omp_set_default_device, settings.default_device, true, number);
/* OpenMP gives these two to the whole device, so they outlast the region. */
SETTER(omp_set_num_teams, team->device->teams, number > 0, number);
SETTER(omp_set_teams_thread_limit, team->device->teams_thread_limit, number > 0, number);

static void set_schedule(int schedule, int chunk) {
  int kind = schedule & SCHEDULE_KIND_MASK;
  if (kind < SCHEDULE_STATIC || kind > SCHEDULE_AUTO) return;
  SELF->settings.schedule = schedule;
  SELF->settings.chunk = chunk > 0 && kind != SCHEDULE_AUTO ? chunk : kind != SCHEDULE_STATIC;
}
STAND_IN(omp_set_schedule, set_schedule);

FOLLOWS_PROGRAM_POINTER
static void set_schedule_by_address(const int *schedule, const int *chunk) {
  set_schedule(*schedule, *chunk);
}
STAND_IN(omp_set_schedule_, set_schedule_by_address);

FOLLOWS_PROGRAM_POINTER
static void get_schedule(int *schedule, int *chunk) {
  *schedule = SELF->settings.schedule;
  *chunk = SELF->settings.chunk;
  check_store((uintptr_t)schedule, sizeof *schedule, CALLER);
  check_store((uintptr_t)chunk, sizeof *chunk, CALLER);
}
STAND_IN_BOTH(omp_get_schedule, get_schedule);

static const struct context *ancestor_at(int level) {
  const struct context *context = SELF;
  if (level < 0 || level > context->region->level) return NULL;
  while (context->region->level > level) context = context->region->parent;
  return context;
}

static int thread_at(int level) { return ancestor_at(level) ? ancestor_at(level)->thread : -1; }
STAND_IN_WITH_NUMBER(omp_get_ancestor_thread_num, int, thread_at, .tells_threads_apart = true);

static int size_at(int level) { return ancestor_at(level) ? ancestor_at(level)->region->size : -1; }
STAND_IN_WITH_NUMBER(omp_get_team_size, int, size_at);

/* The same clock as libomp's, so that the host can compare times with its own. */
static double seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}
STAND_IN_BOTH(omp_get_wtime, seconds);

static double seconds_per_tick(void) { return 1e-6; }
STAND_IN_BOTH(omp_get_wtick, seconds_per_tick);
