#include "kernels.h"

#include <string.h>

#include "../check/mutes.h"
#include "../check/pending.h"
#include "../races/teams.h"
#include "channel.h"
#include "team_memory.h"

/* Words after the sixth go on the stack in order, just as a struct's fields do. */
#define CALL_WITH(capacity)                                                                        \
  do {                                                                                             \
    struct rest {                                                                                  \
      int64_t words[capacity];                                                                     \
    } rest = {{0}};                                                                                \
    if (count > 6) memcpy(rest.words, words + 6, (count - 6) * sizeof *words);                     \
    ((void (*)(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, struct rest))function)(       \
        first[0], first[1], first[2], first[3], first[4], first[5], rest);                         \
  } while (0)

void call_with_words(void *function, int count, const int64_t *words) {
  int64_t first[6] = {0};
  memcpy(first, words, (count < 6 ? count : 6) * sizeof *words);
  if (count <= 32)
    CALL_WITH(26);
  else
    CALL_WITH(MAX_ARGUMENTS);
}

static void call_kernel(UNUSED int *thread, UNUSED int *bound, const struct launch *launch) {
  if (!(launch->style & STYLE_TAKES_SLOTS)) {
    call_with_words(launch->function, launch->count, launch->parameters);
    return;
  }
  const int64_t *slots[launch->count + 1];
  for (int i = 0; i < launch->count; i++) slots[i] = &launch->parameters[i];
  ((void (*)(const int64_t **))launch->function)(slots);
}

/* thread_limit on a `target` without teams. The limit stays with the thread until replaced. */
static void limit_threads(int limit) {
  static THREAD_LOCAL int current;
  if (limit == current) return;
  current = limit;
  int thread = OPENMP(__kmpc_global_thread_num, int, void *)(&nowhere);
  OPENMP(__kmpc_set_thread_limit, void, void *, int, int)(&nowhere, thread,
                                                          limit > 0 ? limit : INT32_MAX);
}

/* The tag travels as the default device, which libomp passes to every team, thread and task that
   the kernel starts, and which has no meaning inside a kernel. */
static int (*get_default_device)(void);

int64_t current_launch(void) {
  int tag = get_default_device ? get_default_device() : 0;
  return tag >= FIRST_LAUNCH_TAG ? tag : 0;
}

static void call_on_strand(void *launch) { call_kernel(NULL, NULL, launch); }

static void run_on_threads(const struct launch *launch) {
  if (!(launch->style & STYLE_ONCE_PER_TEAM)) {
    limit_threads(launch->teams < 0 ? launch->threads : 0);
    call_kernel(NULL, NULL, launch);
    return;
  }
  limit_threads(0);
  int thread = OPENMP(__kmpc_global_thread_num, int, void *)(&nowhere);
  OPENMP(__kmpc_push_num_teams, void, void *, int, int, int)
  (&nowhere, thread, launch->teams, launch->threads);
  OPENMP(__kmpc_fork_teams, void, void *, int, void *, ...)(&nowhere, 1, (void *)call_kernel,
                                                            launch);
}

static void run(const struct launch *launch) {
  if (launch->style & STYLE_ON_STRANDS) run_on_strands(launch, call_on_strand);
  else run_on_threads(launch);
}

void run_kernel(const struct launch *launch) {
  tofrom_forget_mutes();
  get_default_device = OPENMP(omp_get_default_device, int, void);
  OPENMP(omp_set_default_device, void, int)(launch->tag);
  bool sees_all = launch->style & (STYLE_WATCHED | STYLE_GUARDED);
  bool notes_writes = (launch->style & (STYLE_WATCHED | STYLE_LEAVES_FOOTPRINT)) == STYLE_LEAVES_FOOTPRINT;
  if (sees_all) want_every_access(true);
  if (notes_writes) footprint_makers++;
  if (launch->team_memory) run_with_team_memory(launch, run);
  else run(launch);
  if (notes_writes) footprint_makers--;
  if (sees_all) want_every_access(false);
}
