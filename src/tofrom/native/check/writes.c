#include "writes.h"

#include <stdatomic.h>

#include "../runtime/stacks.h"

enum { MOST_RUNS = 1 << 12, OPEN_RUNS = 4 };

/* Neighbouring bytes that one instruction wrote. Each has a cache line, as threads extend them. */
static struct write_run {
  uintptr_t begin, end;
  void *caller;
  uint32_t stack;
} __attribute__((aligned(64))) runs[MOST_RUNS];
static _Atomic size_t run_count;

void remember_write(uintptr_t address, size_t size, void *caller) {
  static THREAD_LOCAL uint16_t open[OPEN_RUNS], oldest;
  for (int i = 0; i < OPEN_RUNS; i++) {
    struct write_run *run = &runs[open[i]];
    if (run->caller == caller && run->end == address) {
      run->end += size;
      return;
    }
  }
  size_t number = open[oldest++ % OPEN_RUNS] = run_count++ % MOST_RUNS;
  uint32_t stack = tofrom_remember_stack((uintptr_t)caller);
  runs[number] = (struct write_run){address, address + size, caller, stack};
}

/* The number of the stack that last wrote the byte, or 0 if that was too long ago. */
EXPORT int64_t tofrom_writer_of(uintptr_t address) {
  size_t count = run_count;
  for (size_t age = 1; age <= MOST_RUNS && age <= count; age++) {
    const struct write_run *run = &runs[(count - age) % MOST_RUNS];
    if (run->begin <= address && address < run->end) return run->stack;
  }
  return 0;
}
