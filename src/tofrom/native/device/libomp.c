#include "libomp.h"

#include "imports.h"
#include "shares.h"

#define FOR_EACH_INDEX(each)                                                                       \
  each(4, int32_t, int32_t) each(4u, uint32_t, int32_t) each(8, int64_t, int64_t)                  \
      each(8u, uint64_t, int64_t)

struct portion {
  uint64_t begin, end, stride;
  bool is_last;
};

/* libomp knows nothing of our teams, so `distribute` is ours too. This gives the team's first chunk,
   or else an empty one at the end. The program finds its later chunks by the stride. */
static struct portion portion_of_team(uint64_t count, uint64_t chunk) {
  struct share share = among_teams(smaller(chunk, count));
  uint64_t begin = 0, end = count;
  if (!find_chunk(share, 0, &begin, &end)) return (struct portion){count, count, 1, false};
  if (!chunk) return (struct portion){begin, end, count, end == count};
  uint64_t chunks = (count - 1) / share.chunk + 1;
  return (struct portion){begin, end, share.chunk * smaller(chunks, share.workers),
                          (chunks - 1) % share.workers == share.worker};
}

/* An empty loop of Flang's ends at the largest unsigned index, so its count must wrap to 0. */
#define SHARE_OUT(suffix, index, step)                                                            \
  static bool distribute_##suffix(int *is_last, index *lower, index *upper, step *stride,          \
                                  uint64_t chunk) {                                                \
    index count = *upper < *lower ? 0 : *upper - *lower + 1;                                       \
    struct portion portion = portion_of_team(count, chunk);                                        \
    *is_last = portion.is_last;                                                                    \
    *stride = portion.stride;                                                                      \
    *upper = *lower + portion.end - 1;                                                             \
    *lower += portion.begin;                                                                       \
    return portion.begin < portion.end;                                                            \
  }
FOR_EACH_INDEX(SHARE_OUT)

/* For `distribute parallel for schedule(static, 1)`, Clang runs only the first iteration of each
   chunk. But libomp gives a team of one thread the whole loop as one chunk, and with the `simd`
   modifier it gives every thread one large chunk. */
#define BEGIN_STATIC(suffix, index, step)                                                          \
  static void begin_static_##suffix(void *ident, int thread, int kind, int *is_last, index *lower, \
                                    index *upper, step *stride, step increment, step chunk) {      \
    if ((kind & KIND_MASK) == DISTRIBUTE || (kind & KIND_MASK) == DISTRIBUTE_CHUNKED) {            \
      chunk = (kind & KIND_MASK) == DISTRIBUTE ? 0 : chunk > 0 ? chunk : 1;                        \
      distribute_##suffix(is_last, lower, upper, stride, chunk);                                   \
      return;                                                                                      \
    }                                                                                              \
    if ((kind & KIND_MASK) == STATIC_SIMD && chunk == 1) kind += STATIC_CHUNKED - STATIC_SIMD;     \
    OPENMP(__kmpc_for_static_init_##suffix, void, void *, int, int, int *, index *, index *,       \
           step *, step, step)                                                                     \
    (ident, thread, kind, is_last, lower, upper, stride, increment, chunk);                        \
    if ((kind & KIND_MASK) == STATIC_CHUNKED && chunk == 1 && increment == 1 && *lower < *upper)   \
      *upper = *lower, *stride = 1;                                                                \
  }
FOR_EACH_INDEX(BEGIN_STATIC)

/* Flang's `distribute parallel do`, when it compiles for the host's triple. */
#define BEGIN_COMBINED(suffix, index, step)                                                        \
  static void begin_combined_##suffix(void *ident, int thread, int kind, int *is_last,             \
                                      index *lower, index *upper, index *team_upper, step *stride, \
                                      step increment, step chunk) {                                \
    int is_last_team = false;                                                                      \
    bool has_work = distribute_##suffix(&is_last_team, lower, upper, stride, 0);                   \
    *team_upper = *upper;                                                                          \
    if (has_work)                                                                                  \
      begin_static_##suffix(ident, thread, kind, is_last, lower, upper, stride, increment, chunk); \
    *is_last = is_last_team && *is_last;                                                           \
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

void repair_libomp(const struct image *image) {
  static const struct stand_in repairs[] = {FOR_EACH_INDEX(LOOP_STAND_INS)};
  redirect_imports(image, repairs, sizeof repairs / sizeof *repairs);
}
