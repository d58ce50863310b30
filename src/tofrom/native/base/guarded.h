/* Memory operations that survive a bad address. */
#pragma once
#include "base/common.h"

/* Leave the guarded operation that this thread is in, if it is in one. */
void abandon_guarded(uintptr_t fault_address);

/* Runs `operation`. Returns 0, or one more than the address at which it faulted. */
uintptr_t guarded(void (*operation)(void *), void *context);

/* Returns as `guarded` does. */
EXPORT uintptr_t tofrom_copy(void *to, const void *from, size_t size);
