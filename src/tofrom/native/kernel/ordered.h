/* `ordered` regions, and loops whose iterations depend on each other. */
#pragma once
#include "kernel/strands.h"

void free_doacross_loops(struct region *region);
