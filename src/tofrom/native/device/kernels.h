/* Calling compiled kernels. */
#pragma once
#include "../common.h"

/* Bits of `style`; devices/served.py sets them. */
enum { ONCE_PER_TEAM = 1, TAKES_SLOTS = 2 };

struct launch {
  void *function;
  int64_t style, teams, threads, count;
  int64_t parameters[];
};

void run_kernel(const struct launch *launch);

/* Call a function that takes `count` words, whatever their number. */
void call_with_words(void *function, int count, const int64_t *words);
