#include "libomp.h"

#include "../runtime/tasks.h"
#include "imports.h"

#define FOR_EACH_INDEX(each)                                                                       \
  each(4, int32_t, int32_t) each(4u, uint32_t, int32_t) each(8, int64_t, int64_t)                  \
      each(8u, uint64_t, int64_t)

/* For `distribute parallel for schedule(static, 1)`, Clang runs only the first iteration of each
   chunk. But libomp gives a team of one thread the whole loop as one chunk, and with the `simd`
   modifier it gives every thread one large chunk. */
#define BEGIN_STATIC(suffix, index, step)                                                          \
  static void begin_static_##suffix(void *ident, int thread, int kind, int *is_last, index *lower, \
                                    index *upper, step *stride, step increment, step chunk) {      \
    if ((kind & KIND_MASK) == STATIC_SIMD && chunk == 1) kind += STATIC_CHUNKED - STATIC_SIMD;     \
    OPENMP(__kmpc_for_static_init_##suffix, void, void *, int, int, int *, index *, index *,       \
           step *, step, step)                                                                     \
    (ident, thread, kind, is_last, lower, upper, stride, increment, chunk);                        \
    if ((kind & KIND_MASK) == STATIC_CHUNKED && chunk == 1 && increment == 1 && *lower < *upper)   \
      *upper = *lower, *stride = 1;                                                                \
  }
FOR_EACH_INDEX(BEGIN_STATIC)

/* libomp lets a thread steal earlier iterations after the last one, which spoils `lastprivate`. */
#define BEGIN_DISPATCH(suffix, index, step)                                                        \
  static void begin_dispatch_##suffix(void *ident, int thread, int kind, index lower, index upper, \
                                      step increment, step chunk) {                                \
    OPENMP(__kmpc_dispatch_init_##suffix, void, void *, int, int, index, index, step, step)        \
    (ident, thread, (kind & ~NONMONOTONIC) | MONOTONIC, lower, upper, increment, chunk);           \
  }
FOR_EACH_INDEX(BEGIN_DISPATCH)

/* Flang puts a barrier after a team's reduction, outside any parallel region. There, libomp would
   wait for ever for the team's idle threads. */
static void barrier(void *ident, int thread) {
  if (OPENMP(omp_get_level, int, void)()) OPENMP(__kmpc_barrier, void, void *, int)(ident, thread);
  else OPENMP(__kmpc_omp_taskwait, int, void *, int)(ident, thread);
}

/* There, libomp also crashes if it has to queue a task. */
static void *new_task(void *ident, int thread, int flags, size_t size, size_t shared_size,
                      task_entry *entry) {
  if (!OPENMP(omp_get_level, int, void)()) flags |= TASK_RUNS_AT_ONCE;
  return OPENMP(__kmpc_omp_task_alloc, void *, void *, int, int, size_t, size_t, task_entry *)(
      ident, thread, flags, size, shared_size, entry);
}

#define LOOP_STAND_INS(suffix, index, step)                                                        \
  {"__kmpc_for_static_init_" #suffix, begin_static_##suffix},                                      \
      {"__kmpc_dispatch_init_" #suffix, begin_dispatch_##suffix},

void repair_libomp(const struct image *image) {
  static const struct stand_in repairs[] = {
      {"__kmpc_barrier", barrier}, {"__kmpc_omp_task_alloc", new_task}, FOR_EACH_INDEX(LOOP_STAND_INS)};
  redirect_imports(image, repairs, sizeof repairs / sizeof *repairs);
}
