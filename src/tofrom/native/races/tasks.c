/* Tasks in kernels. Each runs at once, on a strand that its parent is not yet ordered after. */
#include <stdlib.h>
#include <string.h>

#include "../runtime/crossing.h"
#include "../runtime/tasks.h"
#include "history.h"
#include "locks.h"

enum { TASK_ALIGNMENT = 64, TASKLOOP_TASKS = 64, BY_GRAIN = 1, BY_COUNT = 2 };

/* It comes before the compiler's struct task. */
struct header {
  size_t size, whole_size; /* without and with the shared variables */
  int flags;
  bool resumes; /* an untied task hands itself back after each of its parts */
  int dependence_count;
  struct dependence *dependences;
} __attribute__((aligned(TASK_ALIGNMENT)));

struct reduction {
  void *shared, *original;
  size_t size;
  void (*initialize)(void *, void *), (*finalize)(void *), (*combine)(void *, void *);
  uint32_t flags;
};

struct private_copy {
  struct private_copy *next;
  const struct reduction *of;
  char bytes[] __attribute__((aligned(TASK_ALIGNMENT)));
};

struct taskgroup {
  struct taskgroup *outer;
  int unfinished, reduction_count;
  struct knowledge results;
  struct reduction *reductions;
  struct private_copy *copies;
};

static struct header *header_of(struct task *task) { return (struct header *)task - 1; }

static void *fresh(size_t size) {
  void *block = aligned_alloc(TASK_ALIGNMENT, (size + TASK_ALIGNMENT - 1) & -TASK_ALIGNMENT);
  if (!block) fail("--races has run out of memory");
  forget_accesses((uintptr_t)block, size);
  return memset(block, 0, size);
}

static struct task *new_task(UNUSED void *ident, UNUSED int thread, int flags, size_t size,
                             size_t shared_size, task_entry *entry) {
  size = (size + 15) & -16;
  struct header *header = fresh(sizeof *header + size + shared_size);
  *header = (struct header){size, size + shared_size, .flags = flags};
  struct task *task = (struct task *)(header + 1);
  task->shared = shared_size ? (char *)task + size : NULL;
  task->entry = entry;
  return task;
}
STAND_IN(__kmpc_omp_task_alloc, new_task);

static void free_task(struct task *task) {
  if (header_of(task)->flags & TASK_HAS_DESTRUCTORS) task->destructors(schedule->thread_number, task);
  forget_accesses((uintptr_t)task, header_of(task)->whole_size);
  free(header_of(task)->dependences);
  free(header_of(task));
}

static void execute(struct task *task) {
  struct task *outer = SELF->context.task;
  bool was_final = SELF->context.is_final;
  SELF->context.task = task;
  SELF->context.is_final |= (header_of(task)->flags & TASK_IS_FINAL) != 0;
  do {
    header_of(task)->resumes = false;
    task->entry(schedule->thread_number, task);
  } while (header_of(task)->resumes);
  SELF->context.task = outer;
  SELF->context.is_final = was_final;
}

static int await_children(void) {
  WAIT_UNTIL(!SELF->unfinished_tasks, WAITS_FOR_TASK, CALLER);
  acquire(&SELF->finished_tasks);
  return 0;
}
STAND_IN(__kmpc_omp_taskwait, await_children);

static bool only_reads(const struct dependence *dependence) {
  return dependence->flags == DEPENDENCE_IN;
}

/* Adds to `known` what the running strand's earlier tasks pass on through these dependences. */
static void await_dependences(int count, const struct dependence *list, struct knowledge *known) {
  for (const struct dependence *each = list; each < list + count; each++) {
    if (each->flags & DEPENDENCE_ON_ALL) await_children();
    const struct lock *lock = lock_at(each->address, SELF->born + 1);
    WAIT_UNTIL(!lock->depth && (only_reads(each) || !lock->unfinished_readers), WAITS_FOR_TASK, CALLER);
    learn(known, &lock->known);
    if (!only_reads(each)) learn(known, &lock->readers);
  }
}

static void run_task(void *argument) {
  struct task *task = argument;
  struct strand *parent = SELF->parent;
  struct header header = *header_of(task);
  header_of(task)->dependences = NULL;
  execute(task);
  free_task(task);
  for (int i = 0; i < header.dependence_count; i++) {
    struct lock *lock = lock_at(header.dependences[i].address, parent->born + 1);
    bool reads = only_reads(&header.dependences[i]);
    learn(reads ? &lock->readers : &lock->known, &SELF->known);
    --*(reads ? &lock->unfinished_readers : &lock->depth);
  }
  free(header.dependences);
  if (SELF->context.group) {
    learn(&SELF->context.group->results, &SELF->known);
    SELF->context.group->unfinished--;
  }
  learn(&SELF->context.region->gathered, &SELF->known);
  SELF->context.region->tasks--;
  learn(&parent->finished_tasks, &SELF->known);
  parent->unfinished_tasks--;
}

static int submit_after(UNUSED void *ident, UNUSED int thread, struct task *task, int count,
                        const struct dependence *list) {
  struct header *header = header_of(task);
  struct knowledge earlier = {0};
  await_dependences(count, list, &earlier);
  bool is_included = SELF->context.is_final || !may_add_strands(MOST_THREADS);
  for (int i = 0; i < count; i++) is_included |= (list[i].flags & DEPENDENCE_ON_ALL) != 0;
  if (task == SELF->context.task) {
    header->resumes = true;
  } else if (is_included) {
    acquire(&earlier);
    execute(task);
    free_task(task);
  } else {
    header->dependence_count = count;
    header->dependences = count ? resized(NULL, count * sizeof *list) : NULL;
    for (int i = 0; i < count; i++) {
      header->dependences[i] = list[i];
      struct lock *lock = lock_at(list[i].address, SELF->born + 1);
      ++*(only_reads(&list[i]) ? &lock->unfinished_readers : &lock->depth);
    }
    struct strand *strand = new_strand(run_task, task);
    learn(&strand->known, &earlier);
    strand->identity.task = ++schedule->tasks;
    if ((strand->context.group = SELF->context.group)) strand->context.group->unfinished++;
    SELF->context.region->tasks++;
    SELF->unfinished_tasks++;
    start_next(strand);
    step_aside();
  }
  free_knowledge(&earlier);
  return 0;
}
STAND_IN(__kmpc_omp_task_with_deps, submit_after);

static int submit(void *ident, int thread, struct task *task) {
  return submit_after(ident, thread, task, 0, NULL);
}
STAND_IN(__kmpc_omp_task, submit);

static void await(UNUSED void *ident, UNUSED int thread, int count, const struct dependence *list) {
  await_dependences(count, list, &SELF->known);
  tick();
}
STAND_IN(__kmpc_omp_wait_deps, await);
STAND_IN(__kmpc_omp_taskwait_deps_51, await);

/* The program itself calls an undeferred task, between these two. */
static void begin_undeferred(UNUSED void *ident, UNUSED int thread, struct task *task) {
  header_of(task)->resumes = SELF->context.is_final;
  SELF->context.is_final |= (header_of(task)->flags & TASK_IS_FINAL) != 0;
}
static void end_undeferred(UNUSED void *ident, UNUSED int thread, struct task *task) {
  SELF->context.is_final = header_of(task)->resumes;
  free_task(task);
}
STAND_IN(__kmpc_omp_task_begin_if0, begin_undeferred);
STAND_IN(__kmpc_omp_task_complete_if0, end_undeferred);

static int yield(void) {
  poll_once();
  return 0;
}
STAND_IN(__kmpc_omp_taskyield, yield);

static int ignore(void) { return 0; }
STAND_IN(__kmpc_omp_reg_task_with_affinity, ignore);

static void refuse_detach(void) { refuse_in_kernel("`detach` under --races"); }
STAND_IN(__kmpc_task_allow_completion_event, refuse_detach);

static void begin_group(void) {
  struct taskgroup *group = fresh(sizeof *group);
  group->outer = SELF->context.group;
  SELF->context.group = group;
}
STAND_IN(__kmpc_taskgroup, begin_group);

static void end_group(void) {
  struct taskgroup *group = SELF->context.group;
  WAIT_UNTIL(!group->unfinished, WAITS_FOR_TASK, CALLER);
  acquire(&group->results);
  for (struct private_copy *copy = group->copies, *next; copy; copy = next) {
    next = copy->next;
    copy->of->combine(copy->of->shared, copy->bytes);
    if (copy->of->finalize) copy->of->finalize(copy->bytes);
    free(copy);
  }
  SELF->context.group = group->outer;
  free_knowledge(&group->results);
  free(group->reductions);
  free(group);
}
STAND_IN(__kmpc_end_taskgroup, end_group);
STAND_IN(__kmpc_task_reduction_modifier_fini, end_group);

static void *declare_reductions(UNUSED int thread, int count, const struct reduction *list) {
  struct taskgroup *group = SELF->context.group;
  group->reduction_count = count;
  group->reductions = memcpy(resized(NULL, count * sizeof *list), list, count * sizeof *list);
  return group;
}
STAND_IN(__kmpc_taskred_init, declare_reductions);

static void *begin_group_with_reductions(UNUSED void *ident, int thread, UNUSED int is_loop,
                                         int count, const struct reduction *list) {
  begin_group();
  return declare_reductions(thread, count, list);
}
STAND_IN(__kmpc_taskred_modifier_init, begin_group_with_reductions);

/* A nested task names the variable by its parent's copy. */
static const struct reduction *reduction_of(const struct taskgroup *group, const void *variable) {
  for (int i = 0; i < group->reduction_count; i++)
    if (group->reductions[i].shared == variable) return &group->reductions[i];
  for (const struct private_copy *copy = group->copies; copy; copy = copy->next)
    if (copy->bytes == variable) return copy->of;
  return NULL;
}

static void *private_copy_of(UNUSED int thread, struct taskgroup *group, void *variable) {
  for (group = group ?: SELF->context.group; group; group = group->outer) {
    const struct reduction *reduction = reduction_of(group, variable);
    if (!reduction) continue;
    struct private_copy *copy = fresh(sizeof *copy + reduction->size);
    *copy = (struct private_copy){group->copies, reduction};
    group->copies = copy;
    if (reduction->initialize)
      reduction->initialize(copy->bytes, reduction->original ?: reduction->shared);
    return copy->bytes;
  }
  return variable;
}
STAND_IN(__kmpc_task_reduction_get_th_data, private_copy_of);

typedef void task_copier(struct task *copy, struct task *pattern, int is_last);

static void run_taskloop(void *ident, int thread, struct task *pattern, int is_deferred,
                         int64_t *lower, int64_t *upper, int64_t step, int has_no_group, int kind,
                         uint64_t number, bool is_strict, task_copier *copier) {
  const struct header *header = header_of(pattern);
  int64_t count = (*upper - *lower + step) / step, first = *lower;
  int64_t tasks = kind == BY_COUNT ? (int64_t)number : TASKLOOP_TASKS;
  if (kind == BY_GRAIN) tasks = (count + (is_strict ? number - 1 : 0)) / (number ?: 1) ?: 1;
  if (tasks > count) tasks = count;
  if (!has_no_group) begin_group();
  for (int64_t index = 0, left = count; index < tasks; index++) {
    int64_t size = count / tasks + (index < count % tasks);
    if (is_strict && kind == BY_GRAIN) size = (int64_t)number < left ? (int64_t)number : left;
    struct task *task = new_task(ident, thread, header->flags, header->size,
                                 header->whole_size - header->size, pattern->entry);
    void *shared = task->shared;
    memcpy(task, pattern, header->whole_size);
    task->shared = shared;
    *(int64_t *)((char *)task + ((char *)lower - (char *)pattern)) = first;
    *(int64_t *)((char *)task + ((char *)upper - (char *)pattern)) = first + (size - 1) * step;
    if (copier) copier(task, pattern, index == tasks - 1);
    if (is_deferred) submit(ident, thread, task);
    else execute(task), free_task(task);
    first += size * step;
    left -= size;
  }
  free_task(pattern);
  if (!has_no_group) end_group();
}
STAND_IN(__kmpc_taskloop_5, run_taskloop);

static void run_loose_taskloop(void *ident, int thread, struct task *pattern, int is_deferred,
                               int64_t *lower, int64_t *upper, int64_t step, int has_no_group,
                               int kind, uint64_t number, task_copier *copier) {
  run_taskloop(ident, thread, pattern, is_deferred, lower, upper, step, has_no_group, kind, number,
               false, copier);
}
STAND_IN(__kmpc_taskloop, run_loose_taskloop);
