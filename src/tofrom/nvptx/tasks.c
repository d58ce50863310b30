/* A task runs at once on the thread that makes it, which satisfies every dependence. */
#include "team.h"

#define DEPENDENCES                                                                                \
  UNUSED int32_t count, UNUSED void *list, UNUSED int32_t more, UNUSED void *others

enum { HAS_DESTRUCTORS = 0x8 };

struct task;
typedef int32_t task_function(int32_t thread, struct task *task);

struct task {
  void *shared;
  task_function *run;
  int32_t part;
  task_function *destroy; /* the compiler sets it if there are destructors */
};

struct task *__kmpc_omp_task_alloc(AT, int32_t flags, size_t size, size_t shared_size,
                                   task_function *run) {
  size = (size + 7) & -8; /* Flang's taskloops count on this, as libomp has it. */
  struct task *task = allocate_or_stop(size + shared_size);
  task->shared = (char *)task + size;
  task->run = run;
  task->part = 0;
  if (!(flags & HAS_DESTRUCTORS)) task->destroy = NULL;
  return task;
}

void __kmpc_omp_task_begin_if0(AT, UNUSED struct task *task) {}

void __kmpc_omp_task_complete_if0(AT, struct task *task) {
  if (task->destroy) task->destroy(thread, task);
  free(task);
}

/* An untied task submits itself again to go on with its next part, and then returns. */
int32_t __kmpc_omp_task(AT, struct task *task) {
  if (task->part) return 0;
  int32_t part;
  do {
    part = task->part;
    task->run(thread, task);
  } while (task->part != part);
  __kmpc_omp_task_complete_if0(location, thread, task);
  return 0;
}

int32_t __kmpc_omp_task_with_deps(AT, struct task *task, DEPENDENCES) {
  return __kmpc_omp_task(location, thread, task);
}

/* The task already holds the bounds of the whole loop. */
void __kmpc_taskloop(AT, struct task *task, UNUSED int32_t condition, UNUSED uint64_t *lower,
                     UNUSED uint64_t *upper, UNUSED int64_t step, UNUSED int32_t no_group,
                     UNUSED int32_t schedule, UNUSED uint64_t grain,
                     void (*duplicate)(struct task *to, struct task *from, int32_t is_last)) {
  if (duplicate) duplicate(task, task, true);
  __kmpc_omp_task(location, thread, task);
}

void __kmpc_omp_wait_deps(AT, DEPENDENCES) {}
void __kmpc_omp_taskwait_deps_51(AT, DEPENDENCES, UNUSED int32_t no_wait) {}
int32_t __kmpc_omp_taskwait(AT) { return 0; }
int32_t __kmpc_omp_taskyield(AT, UNUSED int32_t end_part) { return 0; }
void __kmpc_taskgroup(AT) {}
void __kmpc_end_taskgroup(AT) {}
int32_t __kmpc_omp_reg_task_with_affinity(AT, UNUSED struct task *task, UNUSED int32_t count,
                                          UNUSED void *list) {
  return 0;
}

/* One thread runs all the tasks of a group, so they can reduce straight into the original. */
void *__kmpc_taskred_init(UNUSED int32_t thread, UNUSED int32_t count, void *items) {
  return items;
}

void *__kmpc_task_reduction_get_th_data(UNUSED int32_t thread, UNUSED void *group, void *original) {
  return original;
}
