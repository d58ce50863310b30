/* Calling compiled kernels. */
#pragma once
#include "../common.h"

struct launch {
  void *function;
  int64_t tag, style, teams, threads, trip_count, team_memory, count;
  int64_t parameters[];
};
CHECK_WORDS(launch, LAUNCH_WORDS);

void run_kernel(const struct launch *launch);
