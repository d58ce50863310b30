/* For `distribute parallel for schedule(static, 1)`, Clang runs only the first iteration of each
   chunk. That is right on a GPU. But libomp gives a team of one thread the whole loop as one chunk,
   so the other iterations would never run. */
#include "schedules.h"

#include "imports.h"

#define FOR_EACH_INDEX(each)                                                                       \
  each(4, int32_t, int32_t) each(4u, uint32_t, int32_t) each(8, int64_t, int64_t)                  \
      each(8u, uint64_t, int64_t)

#define DEFINE(suffix, index, step)                                                                \
  static void begin_static_##suffix(void *ident, int thread, int kind, int *is_last, index *lower, \
                                    index *upper, step *stride, step increment, step chunk) {      \
    OPENMP(__kmpc_for_static_init_##suffix, void, void *, int, int, int *, index *, index *,       \
           step *, step, step)                                                                     \
    (ident, thread, kind, is_last, lower, upper, stride, increment, chunk);                        \
    if ((kind & KIND_MASK) == STATIC_CHUNKED && chunk == 1 && increment == 1 && *lower < *upper)   \
      *upper = *lower, *stride = 1;                                                                \
  }
FOR_EACH_INDEX(DEFINE)

#define LIST(suffix, index, step) {"__kmpc_for_static_init_" #suffix, begin_static_##suffix},

void repair_schedules(const struct image *image) {
  static const struct stand_in repairs[] = {FOR_EACH_INDEX(LIST)};
  redirect_imports(image, repairs, sizeof repairs / sizeof *repairs);
}
