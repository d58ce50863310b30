/* Waiting for another thread, which may answer in a microsecond or in an hour. */
#pragma once
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/common.h"

enum { QUICK_SPINS = 64, SPIN_NANOSECONDS = 500000 };
enum { SWITCH_NANOSECONDS = 1500, CROWDED_NANOSECONDS = 500000 };
enum { LONG_YIELD_WEIGHT = 16, PERIOD_NANOSECONDS = 1 << 26 };

/* What one thread has learnt from its waits of one kind. */
struct patience {
  unsigned misses, skips;
  int crowding;     /* rises with each yield that loses the core for long, and falls with others */
  int64_t period;   /* of the clock, at the last long one */
  bool shares_core; /* the last yield ran another thread, so yield at once */
};

static inline int64_t nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* A busy program keeps the core for milliseconds when we yield, so we stop until the clock's next
   period. Other programs like ours look just as busy while they sleep and wake instead of yielding.
   Since they share the clock, all try again together, and find that yielding pays. */
static inline bool is_crowded(struct patience *patience) {
  if (patience->crowding <= LONG_YIELD_WEIGHT) return false;
  if (nanoseconds() / PERIOD_NANOSECONDS == patience->period) return true;
  patience->crowding = 0;
  return false;
}

/* Spinning saves a wake-up when the answer is near, and yielding lends the core to the kernel's
   threads meanwhile. A thread whose spins do not pay goes straight to sleep for a while.
   Returns false if the caller should sleep. */
static inline bool spin(struct patience *patience, bool (*is_ready)(void *), void *argument) {
  if (is_crowded(patience)) return false;
  if (patience->skips) {
    patience->skips--;
    return false;
  }
  for (int64_t start = 0;;) {
    for (int i = 0; i < (patience->shares_core ? 1 : QUICK_SPINS); i++) {
      if (is_ready(argument)) {
        patience->misses = 0;
        return true;
      }
      pause_briefly();
    }
    int64_t last = nanoseconds();
    if (!start) start = last;
    sched_yield();
    int64_t time = nanoseconds();
    patience->shares_core = time - last > SWITCH_NANOSECONDS;
    if (time - last > CROWDED_NANOSECONDS) {
      patience->crowding += LONG_YIELD_WEIGHT;
      patience->period = time / PERIOD_NANOSECONDS;
      return false;
    }
    if (patience->crowding) patience->crowding--;
    if (time - start > SPIN_NANOSECONDS) break;
  }
  if (patience->misses < 8) patience->misses++;
  patience->skips = (1u << patience->misses) / 4;
  return false;
}

/* Sleep while the word has this value, until a wake-up. Returns false if there was none. */
static inline bool sleep_while(_Atomic uint32_t *word, uint32_t value, const struct timespec *longest) {
  return !syscall(SYS_futex, word, FUTEX_WAIT, value, longest);
}

static inline void wake_all(_Atomic uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX); }
