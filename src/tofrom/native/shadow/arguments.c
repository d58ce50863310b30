/* Structs that are passed by value while some of their bytes are BAD. A caller says where each was
   copied from, and the function that it calls asks. toolchain/instrument/pieces.py adds the calls. */
#include "shadow/shadow.h"

enum { MOST_POSITIONS = 8 };

/* A function without checks never asks, so each entry says whom it is for. */
static THREAD_LOCAL struct passed {
  const void *function, *source;
} *passed;

EXPORT void __tofrom_pass(const void *function, size_t position, const void *source, size_t size) {
  if (!checking || position >= MOST_POSITIONS) return;
  bool is_bad = tofrom_find_state((uintptr_t)source, size, BAD);
  if (!is_bad && !passed) return;
  if (!passed) passed = zeroed(MOST_POSITIONS * sizeof *passed);
  passed[position] = (struct passed){is_bad ? function : NULL, source};
  *(volatile bool *)BAD_ARGUMENTS_FLAG = true;
}

EXPORT const void *__tofrom_passed_from(const void *function, size_t position) {
  if (!passed || position >= MOST_POSITIONS || passed[position].function != function) return NULL;
  passed[position].function = NULL;
  return passed[position].source;
}
