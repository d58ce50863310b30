/* libomp's records of a task, and the host's `nowait` constructs. */
#pragma once
#include "../common.h"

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

/* Tells the calling task from every other live one. */
int64_t current_task(void);

/* Checked code calls the first in the place of libomp's __kmpc_omp_target_task_alloc. */
EXPORT struct task *__tofrom_target_task_alloc(void *ident, int thread, int flags, size_t size,
                                               size_t shared_size, task_entry *entry, int64_t device);
EXPORT void __kmpc_omp_wait_deps(void *ident, int thread, int count, struct dependence *list,
                                 int other_count, void *others);
EXPORT int __kmpc_omp_task_with_deps(void *ident, int thread, struct task *task, int count,
                                     struct dependence *list, int other_count, void *others);
