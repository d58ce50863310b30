/* A task runs at once on the thread that makes it, which satisfies every dependence. */
#include "team.h"

#define DEPENDENCES                                                                                \
  UNUSED int32_t count, UNUSED void *list, UNUSED int32_t more, UNUSED void *others

/* A header before each task keeps its flags, and its alignment. */
enum { IS_FINAL = 0x2, HAS_DESTRUCTORS = 0x8, HEADER_SIZE = 16 };

struct task;
typedef int32_t task_function(int32_t thread, struct task *task);

struct task {
  void *shared;
  task_function *run;
  int32_t part;
  task_function *destroy; /* the compiler sets it if there are destructors */
};

struct header {
  uint32_t size; /* with the header */
  int32_t flags;
  bool parent_is_final;
};

static struct header *header_of(struct task *task) {
  return (struct header *)((char *)task - HEADER_SIZE);
}

static void set_final(bool is_final) {
  struct settings settings = get_settings();
  settings.is_final = is_final;
  set_settings(settings);
}

struct task *__kmpc_omp_task_alloc(AT, int32_t flags, size_t size, size_t shared_size,
                                   task_function *run) {
  size = (size + 7) & -8; /* Flang's taskloops count on this, as libomp has it. */
  char *storage = allocate_or_stop(HEADER_SIZE + size + shared_size);
  struct task *task = (struct task *)(storage + HEADER_SIZE);
  *header_of(task) = (struct header){HEADER_SIZE + size + shared_size, flags, get_settings().is_final};
  task->shared = (char *)task + size;
  task->run = run;
  task->part = 0;
  if (!(flags & HAS_DESTRUCTORS)) task->destroy = NULL;
  return task;
}

void __kmpc_omp_task_begin_if0(AT, struct task *task) {
  if (header_of(task)->flags & IS_FINAL) set_final(true);
}

void __kmpc_omp_task_complete_if0(AT, struct task *task) {
  if (task->destroy) task->destroy(thread, task);
  set_final(header_of(task)->parent_is_final);
  free(header_of(task));
}

/* An untied task submits itself again to go on with its next part, and then returns. */
int32_t __kmpc_omp_task(AT, struct task *task) {
  if (task->part) return 0;
  __kmpc_omp_task_begin_if0(location, thread, task);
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

typedef void task_copier(struct task *to, struct task *from, int32_t is_last);

static void run_part(struct task *pattern, uint64_t *lower, uint64_t *upper, uint64_t first,
                     uint64_t last, bool is_last, task_copier *duplicate) {
  size_t size = header_of(pattern)->size, shared_at = (char *)pattern->shared - (char *)pattern;
  char *storage = allocate_or_stop(size);
  struct task *task = (struct task *)(storage + HEADER_SIZE);
  __builtin_memcpy(storage, header_of(pattern), size);
  task->shared = (char *)task + shared_at;
  *(uint64_t *)((char *)task + ((char *)lower - (char *)pattern)) = first;
  *(uint64_t *)((char *)task + ((char *)upper - (char *)pattern)) = last;
  if (duplicate) duplicate(task, pattern, is_last);
  __kmpc_omp_task(NULL, hardware_thread(), task);
}

/* Each task has its own firstprivate variables, so a clause that counts the tasks must be obeyed. */
void __kmpc_taskloop_5(AT, struct task *pattern, UNUSED int32_t condition, uint64_t *lower,
                       uint64_t *upper, int64_t step, UNUSED int32_t no_group, int32_t kind,
                       uint64_t number, int32_t is_strict, task_copier *duplicate) {
  enum { BY_GRAIN = 1, BY_COUNT = 2 };
  int64_t count = ((int64_t)(*upper - *lower) + step) / step, grain = number ?: 1;
  int64_t tasks = kind == BY_COUNT ? grain : 1;
  if (kind == BY_GRAIN) tasks = (count + (is_strict ? grain - 1 : 0)) / grain ?: 1;
  for (int64_t index = 0, done = 0; done < count; index++) {
    int64_t size = is_strict && kind == BY_GRAIN ? grain : count / tasks + (index < count % tasks);
    uint64_t first = *lower + done * step;
    done = done + size < count ? done + size : count;
    run_part(pattern, lower, upper, first, *lower + (done - 1) * step, done == count, duplicate);
  }
  __kmpc_omp_task_complete_if0(location, thread, pattern);
}

void __kmpc_taskloop(AT, struct task *pattern, int32_t condition, uint64_t *lower, uint64_t *upper,
                     int64_t step, int32_t no_group, int32_t kind, uint64_t number,
                     task_copier *duplicate) {
  __kmpc_taskloop_5(location, thread, pattern, condition, lower, upper, step, no_group, kind, number,
                    false, duplicate);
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
