/* The `interop` construct. No foreign runtime is offered, so `init` gives omp_interop_none, as the
   specification allows. What remains of each clause is to wait for its dependences. */
#include "tasks.h"

static void wait_for(void *ident, int thread, int count, void *dependences) {
  if (count) __kmpc_omp_wait_deps(ident, thread, count, dependences, 0, NULL);
}

EXPORT void __tgt_interop_init(void *ident, int thread, void **object, UNUSED int type,
                               UNUSED int device, int count, void *dependences) {
  wait_for(ident, thread, count, dependences);
  *object = NULL;
}

EXPORT void __tgt_interop_use(void *ident, int thread, UNUSED void **object, UNUSED int device,
                              int count, void *dependences) {
  wait_for(ident, thread, count, dependences);
}

EXPORT void __tgt_interop_destroy(void *ident, int thread, void **object, UNUSED int device,
                                  int count, void *dependences) {
  wait_for(ident, thread, count, dependences);
  *object = NULL;
}

/* Every object is omp_interop_none, so it has no properties. libomp's own leave `code` unset. */
enum { EMPTY_OBJECT = -1 };

EXPORT intptr_t omp_get_interop_int(UNUSED void *object, UNUSED int property, int *code) {
  if (code) *code = EMPTY_OBJECT;
  return 0;
}
EXPORT __typeof__(omp_get_interop_int) omp_get_interop_ptr
    __attribute__((alias("omp_get_interop_int")));
EXPORT __typeof__(omp_get_interop_int) omp_get_interop_str
    __attribute__((alias("omp_get_interop_int")));
