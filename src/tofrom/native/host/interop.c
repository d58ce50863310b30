/* The `interop` construct and its routines; runtime/interop.py has the objects. Each clause waits
   for its dependences and finishes before it returns, which `nowait` allows. */
#include "base/crossing.h"
#include "host/tasks.h"

static void wait_for(void *ident, int thread, int count, void *dependences) {
  if (count) __kmpc_omp_wait_deps(ident, thread, count, dependences, 0, NULL);
}

EXPORT void __tgt_interop_init(void *ident, int thread, void **object, UNUSED int type, int device,
                               int count, void *dependences) {
  wait_for(ident, thread, count, dependences);
  *object = (void *)PYTHON(interop_init, chosen_device(device));
}

EXPORT void __tgt_interop_use(void *ident, int thread, void **object, UNUSED int device, int count,
                              void *dependences) {
  wait_for(ident, thread, count, dependences);
  PYTHON(interop_use, WORD(CALLER), WORD(*object));
}

EXPORT void __tgt_interop_destroy(void *ident, int thread, void **object, UNUSED int device,
                                  int count, void *dependences) {
  wait_for(ident, thread, count, dependences);
  PYTHON(interop_destroy, WORD(CALLER), WORD(*object));
  *object = NULL;
}

/* Python leaves the return code in a whole word, and the program may want none. */
#define GETTER(type, name)                                                                         \
  EXPORT type name(void *object, int property, int *code) {                                        \
    int64_t found = 0;                                                                             \
    type value = (type)PYTHON(name, WORD(object), property, WORD(&found));                         \
    if (code) *code = found;                                                                       \
    return value;                                                                                  \
  }

GETTER(intptr_t, omp_get_interop_int)
GETTER(void *, omp_get_interop_ptr)
GETTER(const char *, omp_get_interop_str)

#define DESCRIBER(name)                                                                            \
  EXPORT const char *name(UNUSED void *object, int number) {                                       \
    return (const char *)PYTHON(name, number);                                                     \
  }

DESCRIBER(omp_get_interop_name)
DESCRIBER(omp_get_interop_type_desc)
DESCRIBER(omp_get_interop_rc_desc)
