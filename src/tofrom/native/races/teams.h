/* Teams and parallel regions, in the shape that a GPU gives them. */
#pragma once
#include "../device/kernels.h"
#include "strands.h"

/* Run a launch on strands. `call` calls its kernel. */
void run_on_strands(const struct launch *launch, void (*call)(const void *));
void meet_at_barrier(void *caller);
