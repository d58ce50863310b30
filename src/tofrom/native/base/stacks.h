/* Call stacks: remembered cheaply for later, or read with their registers for a finding. */
#pragma once
#include "base/common.h"

/* A number for this thread's stack, from the return address `first` outwards; 0 if unknown. */
EXPORT uint32_t tofrom_remember_stack(uintptr_t first);

/* Stores up to REMEMBERED_FRAMES return addresses, and says how many. Any number may be given. */
EXPORT int64_t tofrom_remembered_frames(uint32_t number, uintptr_t *frames);
