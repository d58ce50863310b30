/* What the hooks for reads, stores and copies share. */
#pragma once
#include "shadow/digests.h"
#include "shadow/observers.h"

/* Let Python judge an access. `kind` and the result are layout.py's TRAP and REPLY values. */
int ask(int kind, uintptr_t address, size_t size, void *caller);

/* The address that a recent copy took these BAD bytes from, or 0. */
uintptr_t origin_of(uintptr_t address);

/* A write whose races have been looked for already. */
void change_to_own(uintptr_t address, size_t size, unsigned how, void *caller);

static inline uintptr_t first_of(uintptr_t block, uint64_t lanes) {
  return block + __builtin_ctzll(lanes) / 2;
}

/* Look for races, and say whether the access needs nothing more. */
static inline bool observe(uintptr_t address, size_t size, unsigned how, void *caller) {
  if (!sees_every_access()) return false;
  if (access_observer) access_observer->accessed(address, size, how, caller);
  pending_observer.accessed(address, size, how, caller);
  uint64_t lanes = how & WRITES ? -1ull : ALL_LANES << 1;
  return size < BLOCK && !(states_from(address) & lanes & ((1ull << 2 * size) - 1));
}
