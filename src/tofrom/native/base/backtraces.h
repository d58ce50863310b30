/* Finding the calls that led to a place, and the files that hold them. */
#pragma once
#include "arch/signals.h"
#include "base/common.h"

EXPORT int64_t tofrom_file_at(uintptr_t address, int64_t found[2]);

/* Return addresses, innermost first, from the frame of `first` on. */
EXPORT int tofrom_backtrace(uintptr_t first, uintptr_t *frames, int capacity);

/* The faulting instruction, as if it were a return address, and then its callers. */
int backtrace_of_signal(const ucontext_t *context, uintptr_t *frames, int capacity);
