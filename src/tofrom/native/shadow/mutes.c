/* Threads may tear an entry, and entries may collide. Either only costs another question. */
#include "shadow/mutes.h"

#include <string.h>

enum { SET_BITS = 10, WAYS = 8 };

static struct mute {
  void *caller;
  uintptr_t begin, end;
  uint64_t epoch;
} mutes[1 << SET_BITS][WAYS];
static uint64_t epoch;

static struct mute *set_of(void *caller) {
  return mutes[slot_for((uintptr_t)caller, SET_BITS)];
}

bool is_muted(void *caller, uintptr_t address) {
  const struct mute *set = set_of(caller);
  for (int i = 0; i < WAYS && set[i].caller; i++)
    if (set[i].caller == caller &&
        (!set[i].end || (set[i].epoch == epoch && set[i].begin <= address && address < set[i].end)))
      return true;
  return false;
}

void mute(void *caller, uintptr_t begin, uintptr_t end) {
  struct mute *set = set_of(caller);
  memmove(set + 1, set, (WAYS - 1) * sizeof *set);
  set[0] = (struct mute){caller, begin, end, epoch};
}

void tofrom_forget_mutes(void) { epoch++; }
