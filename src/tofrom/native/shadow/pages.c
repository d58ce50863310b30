/* The loops over many states at once. */
#include <string.h>

#include "shadow/shadow.h"

VECTORISED bool has_only(const uint64_t *states, size_t count, byte_state state) {
  uint64_t differences = 0;
  for (size_t i = 0; i < count; i++) differences |= states[i] ^ ALL_LANES * state;
  return !differences;
}

VECTORISED bool has_any(const uint64_t *states, size_t count, byte_state state) {
  uint64_t bits = 0, found = 0;
  for (size_t i = 0; i < count; i++) bits |= states[i];
  if ((state & 1 && !(bits & ALL_LANES)) || (state & 2 && !(bits & ALL_LANES << 1))) return false;
  for (size_t i = 0; i < count; i++) found |= lanes_with(states[i], state);
  return found;
}

/* The size is hidden from the compiler, whose own expansion is slower than the C library's. */
void set_page(uintptr_t begin, byte_state state) {
  static volatile const size_t size = PAGE_SIZE / GROUP;
  if (begin % PAGE_SIZE == 0) {
    *summary_of(begin) = summary_bit(state);
  } else {
    admit_state(begin, state);
    admit_state(begin + PAGE_SIZE, state);
  }
  memset(block_of(begin), 0x55 * state, size);
}
