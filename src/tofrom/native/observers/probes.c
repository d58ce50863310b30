/* Noticing the first access to each byte of a range. */
#include "shadow/probes.h"

#define REACH(bound, address, beyond)                                                              \
  for (uintptr_t old = (bound); (address)beyond old &&                                             \
       !__atomic_compare_exchange_n(&(bound), &old, address, true, __ATOMIC_RELAXED,               \
                                    __ATOMIC_RELAXED);)

static void touch_on_device(struct probe *probe, uintptr_t begin, uintptr_t end, enum touch touch) {
  bool fresh = false;
  FOR_EACH_BLOCK(block, lanes, begin, end) {
    uint64_t states = *block_of(block), waiting = lanes & lanes_with(states, SPECIAL);
    if (waiting) set_lanes(block, waiting, SYNCED);
    fresh |= waiting != 0;
    /* The checker may now make many BAD bytes SYNCED, and reads of those would go unseen. */
    if (touch == PROBE_READ && lanes & lanes_with(states, BAD)) {
      probe->low = probe->begin, probe->high = probe->end;
      fresh = true;
    }
  }
  if (!fresh) return;
  if (touch == PROBE_READ && !probe->was_read) probe->was_read = true;
  REACH(probe->low, begin, <);
  REACH(probe->high, end, >);
}

/* On the host, one touch settles the question. */
static void touch_on_host(struct probe *probe) {
  if (probe->was_read) return;
  tofrom_replace_state(probe->begin, probe->end - probe->begin, SPECIAL, OWN);
  probe->was_read = true;
}

static void touch_probed(uintptr_t begin, uintptr_t end, enum touch touch) {
  struct probe_table *table = probes_of(this_device);
  for (struct probe *probe = table->slots; probe < table->slots + table->used; probe++) {
    uintptr_t first = probe->begin, last = probe->end;
    if (end <= first || last <= begin) continue;
    if (this_device < 0) touch_on_host(probe);
    else touch_on_device(probe, begin > first ? begin : first, end < last ? end : last, touch);
  }
}

__attribute__((constructor)) static void begin_observing(void) { probe_observer = touch_probed; }

/* Takes a slot for the range, or returns null. */
EXPORT struct probe *tofrom_open_probe(int device, uintptr_t begin, size_t size) {
  struct probe_table *table = probes_of(device);
  for (unsigned slot = 0; slot < PROBE_SLOTS; slot++) {
    struct probe *probe = &table->slots[slot];
    if (probe->end) continue;
    *probe = (struct probe){begin, 0, begin + size, begin, false};
    __atomic_store_n(&probe->end, begin + size, __ATOMIC_RELEASE);
    if (slot >= table->used) table->used = slot + 1;
    return probe;
  }
  return NULL;
}

/* Whether a byte of the range was written since the sides were last reconciled. */
EXPORT int64_t tofrom_is_newly_written(uintptr_t begin, size_t size) {
  const uintptr_t end = begin + size;
  for (uintptr_t from = begin, to; from < end; from = to) {
    to = (from | (PAGE_SIZE - 1)) + 1;
    if (to > end) to = end;
    if (*flags_of(from) & DIRTY && tofrom_find_state(from, to - from, OWN)) return true;
  }
  return false;
}
