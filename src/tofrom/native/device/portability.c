/* What a kernel can do here but not on a GPU. instrument/portability.py calls each hook once. */
#include <string.h>

#include "../check/shadow.h"
#include "../runtime/faults.h"
#include "images.h"
#include "traps.h"

static void tell(struct trap trap, void *caller) {
  trap.frame_count = tofrom_backtrace((uintptr_t)caller, trap.frames, MAX_FRAMES);
  if (checking) raise_trap(&trap);
}

EXPORT void __tofrom_external_call(const char *name, uintptr_t function) {
  if (device_of_code(function) < 0)
    tell((struct trap){TRAP_HOST_ONLY_CALL, (uintptr_t)name, strlen(name), .frame_count = 0}, CALLER);
}

EXPORT void __tofrom_large_frame(UNUSED const char *name, size_t size) {
  tell((struct trap){TRAP_LARGE_FRAME, .size = size}, CALLER);
}
