/* Running a kernel's teams: on the thread that launched it, and on as many helpers as pay. */
#pragma once
#include "../common.h"

enum { MOST_HELPERS = 4096 }; /* in the whole process */

struct jobs {
  void (*run)(const struct jobs *, int number);
  uintptr_t kind; /* jobs of the same kind are expected to take as long as they did last time */
  int count, cores;
};

/* Returns when all have ended. They start in order, and one may wait for a later one. */
void run_jobs(const struct jobs *jobs);

/* Start a thread with room for a kernel's stack. Returns 0 or an error number. */
int start_thread(void *(*function)(void *), void *argument);
