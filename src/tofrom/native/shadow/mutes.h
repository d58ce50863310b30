/* Accesses that have been reported are not asked about again. */
#pragma once
#include "base/common.h"

bool is_muted(void *caller, uintptr_t address);

/* An empty range stands for every address, for good. */
void mute(void *caller, uintptr_t begin, uintptr_t end);

/* Forget the mutes of ranges, since other objects may now lie there. */
EXPORT void tofrom_forget_mutes(void);
