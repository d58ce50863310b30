#pragma once
#include "base/common.h"

/* `what` is one of layout.py's TALLY numbers. */
EXPORT void tofrom_count(int what, int64_t more);
/* From the handler of a signal that is about to end the program. */
void save_before_dying(int number);
