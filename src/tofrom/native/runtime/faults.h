/* Signals on the host, and memory operations that survive a bad address. */
#pragma once
#include <signal.h>

#include "../common.h"

void catch_host_faults(void);
void flush_host_fortran(void);

/* Leave the guarded operation that this thread is in, if it is in one. */
void abandon_guarded(uintptr_t fault_address);

/* Runs `operation`. Returns 0, or one more than the address at which it faulted. */
uintptr_t guarded(void (*operation)(void *), void *context);

/* Returns as `guarded` does. */
EXPORT uintptr_t tofrom_copy(void *to, const void *from, size_t size);

EXPORT int64_t tofrom_file_at(uintptr_t address, int64_t found[2]);

/* Return addresses, innermost first, from the frame of `first` on. */
EXPORT int tofrom_backtrace(uintptr_t first, uintptr_t *frames, int capacity);

/* The faulting instruction, as if it were a return address, and then its callers. */
int backtrace_of_signal(const ucontext_t *context, uintptr_t *frames, int capacity);
bool fault_is_write(const ucontext_t *context);
