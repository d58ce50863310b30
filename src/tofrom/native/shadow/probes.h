/* What the access hooks tell the profiler. profile/probes.py explains probes. */
#pragma once
#include "shadow/shadow.h"

enum { PROBE_SLOTS = 64 };
enum touch { PROBE_READ, PROBE_WRITE };

/* A free slot has an `end` of 0. The bytes from `low` up to `high` include all touched ones. */
struct probe {
  uintptr_t begin, end, low, high;
  uint64_t was_read;
};
CHECK_OFFSET(probe, end, PROBE_END);
CHECK_WORDS(probe, PROBE_WORDS);

struct probe_table {
  uint64_t used; /* no later slot was ever taken */
  struct probe slots[PROBE_SLOTS];
};

/* In the unused half of each process's dirty list, which the host shares with it. */
static inline struct probe_table *probes_of(int device) {
  return (struct probe_table *)(DIRTY_BASE + (device + 1) * DIRTY_LIST_SIZE + DIRTY_LIST_SIZE / 2);
}

extern void (*probe_observer)(uintptr_t begin, uintptr_t end, enum touch touch);

/* Before a hook looks at states: it must never take a probe's SPECIAL bytes for padding. */
static inline void touch_probes(uintptr_t address, size_t size, enum touch touch) {
  if (probes_of(this_device)->used) probe_observer(address, address + size, touch);
}
