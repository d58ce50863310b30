/* Checks on the buffers of MPI calls. Only the program's own MPI library knows their sizes. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

#include "instrumentation.h"

/* As in toolchain/instrument/mpi.py. */
enum { RECEIVES = 1, FORTRAN = 2, HAS_PEER = 4, ROOT_ONLY = 8, EXCEPT_ROOT = 16, PER_RANK = 32 };

/* A pointer in Open MPI, an int in MPICH, and the address of an int in Fortran. */
typedef intptr_t handle;

/* Fortran's routines return their status through the extra last parameter; C's ignore it. */
typedef void query_function(handle object, int *answer, int *status);
typedef void extent_function(handle type, intptr_t *lower_bound, intptr_t *extent, int *status);

static struct binding {
  query_function *type_size, *rank, *rank_count, *is_between_groups;
  extent_function *extent, *true_extent;
} c_binding, fortran_binding;
static int nobody; /* MPI_PROC_NULL */

static void *find(const char *name) { return dlsym(RTLD_DEFAULT, name); }

static void find_library(void) {
  c_binding = (struct binding){find("PMPI_Type_size"),       find("PMPI_Comm_rank"),
                               find("PMPI_Comm_size"),       find("PMPI_Comm_test_inter"),
                               find("PMPI_Type_get_extent"), find("PMPI_Type_get_true_extent")};
  fortran_binding =
      (struct binding){find("pmpi_type_size_"),       find("pmpi_comm_rank_"),
                       find("pmpi_comm_size_"),       find("pmpi_comm_test_inter_"),
                       find("pmpi_type_get_extent_"), find("pmpi_type_get_true_extent_")};
  nobody = find("ompi_mpi_comm_world") ? -2 : -1;
}

static bool is_complete(const struct binding *mpi) {
  return mpi->type_size && mpi->rank && mpi->rank_count && mpi->is_between_groups && mpi->extent &&
         mpi->true_extent;
}

static int ask(query_function *query, handle object) {
  int answer = 0, status;
  query(object, &answer, &status);
  return answer;
}

static bool spans_exactly(extent_function *query, handle type, intptr_t size) {
  intptr_t lower_bound = -1, extent = -1;
  int status;
  query(type, &lower_bound, &extent, &status);
  return lower_bound == 0 && extent == size;
}

/* Zero for a datatype with gaps, whose bytes we cannot list. */
static size_t element_size(const struct binding *mpi, handle type) {
  int size = ask(mpi->type_size, type);
  bool dense =
      spans_exactly(mpi->extent, type, size) && spans_exactly(mpi->true_extent, type, size);
  return size > 0 && dense ? size : 0;
}

/* How many times `count` elements this rank's buffer holds. */
static int shares(const struct binding *mpi, int flags, int rank, handle communicator) {
  if (flags & HAS_PEER) return rank != nobody;
  if (!(flags & (ROOT_ONLY | EXCEPT_ROOT | PER_RANK))) return 1;
  if (ask(mpi->is_between_groups, communicator)) return 0;
  bool is_root = ask(mpi->rank, communicator) == rank;
  if (flags & (is_root ? EXCEPT_ROOT : ROOT_ONLY)) return 0;
  return flags & PER_RANK ? ask(mpi->rank_count, communicator) : 1;
}

#pragma GCC visibility push(default)

void __tofrom_mpi_buffer(int64_t flags, const void *buffer, int64_t count, handle type,
                         int64_t rank, handle communicator) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_library);
  const struct binding *mpi = flags & FORTRAN ? &fortran_binding : &c_binding;
  /* MPI_BOTTOM is null, and MPI_IN_PLACE is 1 or -1. */
  if ((intptr_t)buffer <= 1 || count <= 0 || !is_complete(mpi)) return;
  int fortran_type = type, fortran_communicator = communicator;
  if (flags & FORTRAN) type = (handle)&fortran_type, communicator = (handle)&fortran_communicator;
  size_t size = count * shares(mpi, flags, rank, communicator);
  if (size == 0 || (size *= element_size(mpi, type)) == 0) return;
  (flags & RECEIVES ? check_store : check_output)((uintptr_t)buffer, size,
                                                  __builtin_return_address(0));
}
