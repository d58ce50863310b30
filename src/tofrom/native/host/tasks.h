/* The host's `nowait` constructs. */
#pragma once
#include "base/task_records.h"

/* Tells the calling task from every other live one. */
int64_t current_task(void);

/* Checked code calls the first in the place of libomp's __kmpc_omp_target_task_alloc. */
EXPORT struct task *__tofrom_target_task_alloc(void *ident, int thread, int flags, size_t size,
                                               size_t shared_size, task_entry *entry, int64_t device);
EXPORT void __kmpc_omp_wait_deps(void *ident, int thread, int count, struct dependence *list,
                                 int other_count, void *others);
EXPORT int __kmpc_omp_task_with_deps(void *ident, int thread, struct task *task, int count,
                                     struct dependence *list, int other_count, void *others);
