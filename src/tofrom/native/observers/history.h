/* The last writer and one reader of each byte that a launch has touched. */
#pragma once
#include "observers/ordering.h"

/* Around a watched launch, on the thread that runs it. */
void begin_history(void);
void end_history(bool leaves_footprint);
