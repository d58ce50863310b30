/* The memory that `ompx_dyn_cgroup_mem` and `dyn_groupprivate` ask for, for each of a kernel's teams. */
#pragma once
#include "kernels.h"

/* Call `run` with the launch's team memory on offer, and free that afterwards. */
void run_with_team_memory(const struct launch *launch, void (*run)(const struct launch *));
