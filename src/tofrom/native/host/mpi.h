/* What the files in front of the program's MPI library share. */
#pragma once
#include "base/crossing.h"
#include "host/pieces.h"

/* Every parameter of the routines that we stand in for is an integer or a pointer, so one type
   serves them all. Reading more of them than were passed is harmless. */
#define PARAMETERS                                                                                 \
  int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f, int64_t g, int64_t h,          \
      int64_t i, int64_t j, int64_t k, int64_t l, int64_t m, int64_t n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n
#define SPREAD(w)                                                                                  \
  w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13]
typedef int mpi_function(PARAMETERS);

/* One of our symbols, and the library's function of that name, which is found on first use. */
struct entry_point {
  const char *name;
  mpi_function *next;
};
mpi_function *find_next(struct entry_point *entry);

static inline int call_next(struct entry_point *entry, const int64_t *words) {
  return (entry->next ? entry->next : find_next(entry))(SPREAD(words));
}

/* Open MPI's Fortran routines call PMPI_ ones, and MPICH's call either. */
#define STAND_IN(symbol, handler, ...)                                                             \
  EXPORT int symbol(PARAMETERS) {                                                                  \
    static struct entry_point entry = {#symbol, NULL};                                             \
    int64_t words[MPI_WORDS] = {ARGUMENTS};                                                        \
    if (!enter_mpi()) return call_next(&entry, words);                                             \
    int result = handler(&entry, words, fortran_caller ? fortran_caller : CALLER, __VA_ARGS__);    \
    is_in_mpi = false;                                                                             \
    return result;                                                                                 \
  }

/* A Fortran routine only notes its caller, whom the C routine behind it cannot see. */
#define STAND_IN_FOR_ALL(name, lower, handler, ...)                                                \
  STAND_IN(MPI_##name, handler, __VA_ARGS__)                                                       \
  STAND_IN(PMPI_##name, handler, __VA_ARGS__)                                                      \
  EXPORT int mpi_##lower##_(PARAMETERS) {                                                          \
    static struct entry_point entry = {"mpi_" #lower "_", NULL};                                   \
    void *outer = fortran_caller;                                                                  \
    fortran_caller = CALLER;                                                                       \
    int result = (entry.next ? entry.next : find_next(&entry))(ARGUMENTS);                         \
    fortran_caller = outer;                                                                        \
    return result;                                                                                 \
  }

extern THREAD_LOCAL bool is_in_mpi;
extern THREAD_LOCAL void *fortran_caller;

/* False for a call that the library or Python makes, and while there is nothing to check. */
bool enter_mpi(void);

/* Python fills this in. It stays zero for an MPI that we do not understand. */
extern struct abi {
  int64_t handle_size, status_size, nobody, null_type;
} abi;

static inline int64_t handle_at(const void *address) {
  return abi.handle_size == 4 ? *(const int32_t *)address : *(const int64_t *)address;
}

/* MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE are null or 1. */
static inline bool is_ignored(int64_t status) { return (uint64_t)status < PAGE_SIZE; }

/* Follow a request whose buffer is of no interest to Python yet. */
int64_t add_request(int64_t handle, struct piece buffer, bool receives, int routine, void *caller);
