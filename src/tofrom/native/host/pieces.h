/* The states of a buffer that a library uses. Its pieces may lie on the host or on a device. */
#pragma once
#include "shadow/shadow.h"

struct piece {
  uintptr_t begin;
  size_t size;
};
CHECK_WORDS(piece, PIECE_WORDS);

/* Is it in an emulated device's memory, or among its globals? */
bool is_on_device(uintptr_t address);
extern bool has_devices;

/* Only whole words are watched, so that a neighbour's bytes are followed as ever. */
void watch_words(uintptr_t begin, uintptr_t end, bool on);

/* While a request is pending, any access that races with it must reach Python. The states from
   before go to `saved`, one word for each block; null stands for OWN. */
EXPORT void tofrom_guard(const struct piece *pieces, size_t count, bool receives, uint64_t *saved);
EXPORT void tofrom_unguard(const struct piece *pieces, size_t count, bool receives,
                           const uint64_t *saved);
