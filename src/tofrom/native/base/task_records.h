/* The records that compilers fill in for a task, on the host and in kernels. */
#pragma once
#include "base/common.h"

struct task;
typedef int task_entry(int thread, struct task *);

struct task {
  void *shared;
  task_entry *entry;
  int32_t part;
  task_entry *destructors;
  void *priority;
};
enum { TASK_IS_TIED = 1, TASK_IS_FINAL = 2, TASK_HAS_DESTRUCTORS = 8 };

struct dependence {
  uintptr_t address;
  size_t length;
  uint8_t flags;
};
CHECK_WORDS(dependence, DEPENDENCE_WORDS);
