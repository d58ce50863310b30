/* The program's own reduction operations. MPI calls one on buffers that may be pending, from any of
   its routines or threads, so we hand it a wrapper that says whose work this is. */
#include "host/mpi.h"
#include "shadow/observers.h"

/* Open MPI passes its C++ operations a fifth argument. */
typedef void operation(void *in, void *inout, void *count, void *type, void *more);

/* MPI tells an operation nothing about itself, so each needs a wrapper of its own. Their numbers
   are written in octal. */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define FOR_EACH_WRAPPER(each)                                                                     \
  EIGHT(each, 00) EIGHT(each, 01) EIGHT(each, 02) EIGHT(each, 03)                                  \
  EIGHT(each, 04) EIGHT(each, 05) EIGHT(each, 06) EIGHT(each, 07)
enum { WRAPPERS = 64 };
static operation *wrapped[WRAPPERS];

static void run(int number, void *in, void *inout, void *count, void *type, void *more) {
  bool outer = works_for_library;
  works_for_library = true;
  wrapped[number](in, inout, count, type, more);
  works_for_library = outer;
}

#define DEFINE(number)                                                                             \
  static void run_##number(void *in, void *inout, void *count, void *type, void *more) {           \
    run(number, in, inout, count, type, more);                                                     \
  }
#define NAME(number) run_##number,
FOR_EACH_WRAPPER(DEFINE)
static operation *const wrappers[WRAPPERS] = {FOR_EACH_WRAPPER(NAME)};

/* A function keeps its wrapper for good. One routine may call another with a wrapper already. */
static operation *wrapper_for(operation *function) {
  for (int i = 0; function && i < WRAPPERS; i++) {
    operation *taken = NULL;
    if (function == wrappers[i] ||
        __atomic_compare_exchange_n(&wrapped[i], &taken, function, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
        taken == function)
      return wrappers[i];
  }
  return function;
}

/* An operation may be created before anything is checked, so this does not ask `enter_mpi`. */
#define CREATES(symbol)                                                                            \
  EXPORT int symbol(PARAMETERS) {                                                                  \
    static struct entry_point entry = {#symbol, NULL};                                             \
    a = WORD(wrapper_for((operation *)a));                                                         \
    return call_next(&entry, (int64_t[]){ARGUMENTS});                                              \
  }
CREATES(MPI_Op_create)
CREATES(PMPI_Op_create)
CREATES(MPI_Op_create_c)
CREATES(PMPI_Op_create_c)
CREATES(mpi_op_create_)
