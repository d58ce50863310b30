/* Calling compiled kernels. */
#pragma once
#include "../common.h"

struct launch {
  void *function;
  int64_t tag, style, teams, threads, team_memory, count;
  int64_t parameters[];
};
CHECK_WORDS(launch, LAUNCH_WORDS);

void run_kernel(const struct launch *launch);

/* The tag of the launch that the calling thread works for, or 0. Only for a kernel's threads. */
int64_t current_launch(void);

/* Call a function that takes `count` words, whatever their number. */
void call_with_words(void *function, int count, const int64_t *words);
