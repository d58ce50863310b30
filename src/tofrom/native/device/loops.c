#include "loops.h"

#include "imports.h"
#include "shares.h"

#define FOR_EACH_INDEX(each)                                                                       \
  each(4, int32_t, int32_t) each(4u, uint32_t, int32_t) each(8, int64_t, int64_t)                  \
      each(8u, uint64_t, int64_t)

struct portion {
  uint64_t begin, end, stride;
  bool is_last;
};

/* The worker's first chunk, or else an empty one at the end. The program finds its later chunks by
   the stride. */
static struct portion portion_of(struct share share, uint64_t count) {
  uint64_t begin = 0, end = count;
  share.chunk = smaller(share.chunk, count);
  if (!find_chunk(share, 0, &begin, &end)) return (struct portion){count, count, 1, false};
  if (!share.chunk) return (struct portion){begin, end, count, end == count};
  uint64_t chunks = (count - 1) / share.chunk + 1;
  return (struct portion){begin, end, share.chunk * smaller(chunks, share.workers),
                          (chunks - 1) % share.workers == share.worker};
}

static struct share share_for(int kind, int64_t chunk) {
  kind &= KIND_MASK;
  chunk = kind == STATIC || kind == DISTRIBUTE ? 0 : chunk > 0 ? chunk : 1;
  return kind == DISTRIBUTE || kind == DISTRIBUTE_CHUNKED ? among_teams(chunk) : among_threads(chunk);
}

/* Static schedules are ours. libomp knows nothing of our teams, and may give a thread a larger
   chunk than was asked for, of which Clang's `schedule(static, 1)` runs only the first iteration.
   An empty loop of Flang's ends at the largest unsigned index, so its count must wrap to 0. */
#define BEGIN_STATIC(suffix, index, step)                                                          \
  static void begin_static_##suffix(UNUSED void *ident, UNUSED int thread, int kind, int *is_last, \
                                    index *lower, index *upper, step *stride,                      \
                                    UNUSED step increment, step chunk) {                           \
    index count = *upper < *lower ? 0 : *upper - *lower + 1;                                       \
    struct portion portion = portion_of(share_for(kind, chunk), count);                            \
    *is_last = portion.is_last;                                                                    \
    *stride = portion.stride;                                                                      \
    *upper = *lower + portion.end - 1;                                                             \
    *lower += portion.begin;                                                                       \
  }
FOR_EACH_INDEX(BEGIN_STATIC)

static void end_static(void) {}

/* Flang's `distribute parallel do`, when it compiles for the host's triple. */
#define BEGIN_COMBINED(suffix, index, step)                                                        \
  static void begin_combined_##suffix(void *ident, int thread, int kind, int *is_last,             \
                                      index *lower, index *upper, index *team_upper, step *stride, \
                                      step increment, step chunk) {                                \
    int is_last_team;                                                                              \
    begin_static_##suffix(ident, thread, DISTRIBUTE, &is_last_team, lower, upper, stride, 1, 0);   \
    *team_upper = *upper;                                                                          \
    begin_static_##suffix(ident, thread, kind, is_last, lower, upper, stride, increment, chunk);   \
    *is_last &= is_last_team;                                                                      \
  }
FOR_EACH_INDEX(BEGIN_COMBINED)

/* libomp lets a thread steal earlier iterations after the last one, which spoils `lastprivate`. */
#define BEGIN_DISPATCH(suffix, index, step)                                                        \
  static void begin_dispatch_##suffix(void *ident, int thread, int kind, index lower, index upper, \
                                      step increment, step chunk) {                                \
    OPENMP(__kmpc_dispatch_init_##suffix, void, void *, int, int, index, index, step, step)        \
    (ident, thread, (kind & ~NONMONOTONIC) | MONOTONIC, lower, upper, increment, chunk);           \
  }
FOR_EACH_INDEX(BEGIN_DISPATCH)

#define LOOP_STAND_INS(suffix, index, step)                                                        \
  {"__kmpc_for_static_init_" #suffix, begin_static_##suffix},                                      \
      {"__kmpc_dist_for_static_init_" #suffix, begin_combined_##suffix},                           \
      {"__kmpc_dispatch_init_" #suffix, begin_dispatch_##suffix},

void take_over_loops(const struct image *image) {
  static const struct stand_in stand_ins[] = {{"__kmpc_for_static_fini", end_static},
                                              FOR_EACH_INDEX(LOOP_STAND_INS)};
  redirect_imports(image, stand_ins, sizeof stand_ins / sizeof *stand_ins);
}
