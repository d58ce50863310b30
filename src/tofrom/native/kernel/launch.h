/* The kernel runtime, as a device sees it. docs/architecture.md follows a launch to its threads. */
#pragma once
#include "base/common.h"

/* `teams` and `threads` are what the host could tell from the clauses, or else not positive. */
struct launch {
  void *function;
  int64_t tag, style, teams, threads, trip_count, team_memory, count;
  int64_t parameters[];
};
CHECK_WORDS(launch, LAUNCH_WORDS);
CHECK_OFFSET(launch, tag, 8 * LAUNCH_TAG);

/* What a task may change, and passes on to the threads and tasks that it starts. */
struct task_settings {
  int64_t threads, schedule, chunk, is_dynamic, active_levels, allocator, default_device;
};

/* devices/settings.py reads these from the environment. A number that was not set is 0. */
struct device_settings {
  int64_t teams, teams_thread_limit, thread_limit, stack_size, may_cancel, most_task_priority;
  struct task_settings initial;
};
CHECK_WORDS(device_settings, SETTINGS_WORDS);

void configure_device(int device, const struct device_settings *settings);

/* Returns when all the launch's teams, threads and tasks have ended. */
void run_kernel(const struct launch *launch);
