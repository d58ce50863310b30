/* Watching the bytes that pending constructs use, and noting those that a kernel uses. */
#pragma once
#include "shadow.h"

/* While this is set, compiled code calls a hook at every access. */
static inline bool sees_every_access(void) { return *(volatile bool *)EVERY_ACCESS_FLAG; }
/* Requests are counted: each `true` needs its `false`. */
void want_every_access(bool wanted);

/* `how` has layout.py's ACCESS bits. */
bool touches_pending(uintptr_t address, size_t size, unsigned how);
void check_pending(uintptr_t address, size_t size, unsigned how, void *caller);

/* How many kernels without --races are leaving their first writes as a footprint. */
extern _Atomic int footprint_makers;
void add_to_footprint(uintptr_t address, size_t size, unsigned how, void *caller);
