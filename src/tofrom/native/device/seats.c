/* A seat's number travels as the default device, which libomp passes to every thread and task
   that a team starts, and which has no meaning inside a kernel. */
#include "seats.h"

#include "crew.h"

enum { FIRST_SEAT = 1 << 30, SEATS = MAX_DEVICES * MAX_CHANNELS + MOST_HELPERS };

static struct {
  _Alignas(64) struct seat seat; /* each on a cache line of its own */
} seats[SEATS];

/* Found beforehand, since a signal handler may be the first to ask. */
static int (*get_default_device)(void);

/* The limit stays with the thread until replaced. */
static void limit_threads(int limit) {
  static THREAD_LOCAL int current;
  if (limit == current) return;
  current = limit;
  int thread = OPENMP(__kmpc_global_thread_num, int, void *)(&nowhere);
  OPENMP(__kmpc_set_thread_limit, void, void *, int, int)(&nowhere, thread, limit ?: INT32_MAX);
}

void take_seat(struct seat seat) {
  static _Atomic int taken;
  static THREAD_LOCAL int own = -1;
  if (own < 0) {
    own = taken++;
    get_default_device = OPENMP(omp_get_default_device, int, void);
  }
  seats[own].seat = seat;
  OPENMP(omp_set_default_device, void, int)(FIRST_SEAT + own);
  limit_threads(seat.threads);
}

const struct seat *current_seat(void) {
  static const struct seat outside = {.teams = 1};
  unsigned number = get_default_device ? (unsigned)get_default_device() - FIRST_SEAT : SEATS;
  return number < SEATS ? &seats[number].seat : &outside;
}
