/* What a kernel can do here but not on a GPU. instrument/portability.py calls each hook once. */
#include <string.h>

#include "base/images.h"
#include "base/traps.h"
#include "shadow/shadow.h"

static void tell(struct trap trap, void *caller) {
  trace(&trap, caller);
  if (checking) raise_trap(&trap);
}

EXPORT void __tofrom_external_call(const char *name, uintptr_t function) {
  if (device_of_code(function) < 0)
    tell((struct trap){TRAP_HOST_ONLY_CALL, (uintptr_t)name, strlen(name), .frame_count = 0}, CALLER);
}

EXPORT void __tofrom_large_frame(UNUSED const char *name, size_t size) {
  tell((struct trap){TRAP_LARGE_FRAME, .size = size}, CALLER);
}
