#include "shadow/writes.h"

#include <stdatomic.h>

#include "base/stacks.h"

enum { MOST_RUNS = 1 << 12, OPEN_RUNS = 4 };

/* Evenly spaced elements that one instruction wrote. Each has a cache line, as threads extend them. */
static struct write_run {
  uintptr_t begin, last; /* of the first element and the last */
  size_t size, stride;   /* the stride is 0 while there is one element */
  void *caller;
  uint32_t stack;
} __attribute__((aligned(64))) runs[MOST_RUNS];
static _Atomic size_t run_count;
static THREAD_LOCAL uint16_t open[OPEN_RUNS], oldest;

/* The second element settles the stride, if the same calls led to it. */
static __attribute__((noinline)) struct write_run *start_run(uintptr_t address, size_t size,
                                                             void *caller) {
  uint32_t stack = tofrom_remember_stack((uintptr_t)caller);
  for (int i = 0; i < OPEN_RUNS; i++) {
    struct write_run *run = &runs[open[i]];
    if (run->caller == caller && run->stack == stack && run->size == size && !run->stride &&
        address > run->last) {
      run->stride = address - run->last;
      run->last = address;
      return run;
    }
  }
  struct write_run *run = &runs[open[oldest++ % OPEN_RUNS] = run_count++ % MOST_RUNS];
  *run = (struct write_run){address, address, size, 0, caller, stack};
  return run;
}

static inline struct write_run *add_element(uintptr_t address, size_t size, void *caller) {
  for (int i = 0; i < OPEN_RUNS; i++) {
    struct write_run *run = &runs[open[i]];
    if (run->caller == caller && run->last + run->stride == address && run->stride &&
        run->size == size) {
      run->last = address;
      return run;
    }
  }
  return start_run(address, size, caller);
}

void remember_write(uintptr_t address, size_t size, void *caller) {
  add_element(address, size, caller);
}

void remember_writes(uintptr_t first, size_t stride, size_t count, size_t size, void *caller) {
  for (; count; count--, first += stride) {
    struct write_run *run = add_element(first, size, caller);
    if (run->stride == stride) {
      run->last += stride * (count - 1);
      return;
    }
  }
}

/* The number of the stack that last wrote the byte, or 0 if that was too long ago. */
EXPORT int64_t tofrom_writer_of(uintptr_t address) {
  size_t count = run_count;
  for (size_t age = 1; age <= MOST_RUNS && age <= count; age++) {
    const struct write_run *run = &runs[(count - age) % MOST_RUNS];
    if (run->begin <= address && address < run->last + run->size &&
        (address - run->begin) % (run->stride ?: run->size) < run->size)
      return run->stack;
  }
  return 0;
}
