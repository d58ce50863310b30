/* Dividing a loop's iterations, which compilers number upwards in steps of one. */
#pragma once
#include "seats.h"

/* One worker's turn among several, for chunks of iterations. A chunk of 0 splits them evenly. */
struct share {
  uint64_t worker, workers, chunk;
};

static inline struct share among_teams(uint64_t chunk) {
  const struct seat *seat = current_seat();
  return (struct share){seat->team, seat->teams, chunk};
}

static inline struct share among_threads(uint64_t chunk) {
  return (struct share){OPENMP(omp_get_thread_num, int, void)(),
                        OPENMP(omp_get_num_threads, int, void)(), chunk};
}

static inline uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

/* Sets the bounds of the worker's chunk number `turn`, and says whether there is one. */
static inline bool find_chunk(struct share share, uint64_t turn, uint64_t *begin, uint64_t *end) {
  uint64_t count = *end - *begin, first, size;
  if (share.chunk) {
    first = (turn * share.workers + share.worker) * share.chunk;
    size = share.chunk;
  } else {
    uint64_t each = count / share.workers, extra = count % share.workers;
    first = turn ? count : share.worker * each + smaller(share.worker, extra);
    size = each + (share.worker < extra);
  }
  if (first >= count) return false;
  *begin += first;
  *end = *begin + smaller(size, count - first);
  return true;
}
