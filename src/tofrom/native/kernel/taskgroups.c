/* Groups of tasks, with their reductions; `taskloop`; and cancellation. */
#include <stdlib.h>
#include <string.h>

#include "kernel/spinning.h"
#include "kernel/tasks.h"

enum { TASKLOOP_TASKS = 64, BY_GRAIN = 1, BY_COUNT = 2 };

/* The compiler's record of one variable. */
struct task_reduction {
  void *shared, *original;
  size_t size;
  void *initialize, *finalize, *combine;
  uint32_t flags;
};

struct private_copy {
  struct private_copy *next;
  const struct task_reduction *of;
  char bytes[] __attribute__((aligned(TASK_ALIGNMENT)));
};

static void begin_group(void) {
  struct taskgroup *group = zeroed(sizeof *group);
  group->outer = SELF->group;
  running_context->group = group;
}
STAND_IN(__kmpc_taskgroup, begin_group);

static void end_group(void) {
  struct taskgroup *group = running_context->group;
  WAIT_UNTIL(!group->unfinished, WAITS_FOR_TASK, CALLER);
  TELL(acquired(&group->join));
  TELL(closed(&group->join));
  for (struct private_copy *copy; (copy = group->copies); free(copy)) {
    group->copies = copy->next;
    CALL_PROGRAM(copy->of->combine, WORD(copy->of->shared), WORD(copy->bytes));
    if (copy->of->finalize) CALL_PROGRAM(copy->of->finalize, WORD(copy->bytes));
  }
  running_context->group = group->outer;
  free(group->reductions);
  free(group);
}
STAND_IN(__kmpc_end_taskgroup, end_group);
STAND_IN(__kmpc_task_reduction_modifier_fini, end_group);

static void *declare_reductions(UNUSED int thread, int count, const struct task_reduction *list) {
  struct taskgroup *group = running_context->group;
  group->reduction_count = count;
  group->reductions = memcpy(resized(NULL, count * sizeof *list), list, count * sizeof *list);
  return group;
}
STAND_IN(__kmpc_taskred_init, declare_reductions);

static void *begin_group_with_reductions(UNUSED void *ident, int thread, UNUSED int is_loop,
                                         int count, const struct task_reduction *list) {
  begin_group();
  return declare_reductions(thread, count, list);
}
STAND_IN(__kmpc_taskred_modifier_init, begin_group_with_reductions);

/* A nested task names the variable by its parent's copy. */
static const struct task_reduction *reduction_of(const struct taskgroup *group,
                                                 const void *variable) {
  for (int i = 0; i < group->reduction_count; i++)
    if (group->reductions[i].shared == variable) return &group->reductions[i];
  for (const struct private_copy *copy = group->copies; copy; copy = copy->next)
    if (copy->bytes == variable) return copy->of;
  return NULL;
}

/* A task that runs alone can go on with an ended task's copy, unless that would look like a race.
 */
static void *copy_in_group(struct taskgroup *group, const struct task_reduction *reduction) {
  struct private_copy *copy = !observer && group->unfinished <= 1 ? group->copies : NULL;
  while (copy && copy->of != reduction) copy = copy->next;
  if (copy) return copy->bytes;
  copy = new_task_storage(sizeof *copy + reduction->size);
  *copy = (struct private_copy){group->copies, reduction};
  group->copies = copy;
  if (reduction->initialize)
    CALL_PROGRAM(reduction->initialize, WORD(copy->bytes),
                 WORD(reduction->original ?: reduction->shared));
  return copy->bytes;
}

static void *private_copy_of(UNUSED int thread, struct taskgroup *group, void *variable) {
  for (group = group ?: SELF->group; group; group = group->outer) {
    const struct task_reduction *reduction = reduction_of(group, variable);
    if (reduction) return copy_in_group(group, reduction);
  }
  return variable;
}
STAND_IN(__kmpc_task_reduction_get_th_data, private_copy_of);

static void run_taskloop(void *ident, int thread, struct task *pattern, int is_deferred,
                         int64_t *lower, int64_t *upper, int64_t step, int has_no_group, int kind,
                         uint64_t number, int is_strict, void *copier) {
  const struct task_record *record = record_of(pattern);
  int64_t count = (*upper - *lower + step) / step, first = *lower;
  int64_t tasks = kind == BY_COUNT ? (int64_t)(number ?: 1) : TASKLOOP_TASKS;
  if (kind == BY_GRAIN) tasks = (count + (is_strict ? number - 1 : 0)) / (number ?: 1) ?: 1;
  if (tasks > count) tasks = count;
  if (!has_no_group) begin_group();
  for (int64_t index = 0, left = count; index < tasks; index++) {
    int64_t size = count / tasks + (index < count % tasks);
    if (is_strict && kind == BY_GRAIN) size = smaller(number, left);
    struct task *task = new_task(ident, thread, record->flags, record->size,
                                 record->whole_size - record->size, pattern->entry);
    void *shared = task->shared;
    memcpy(task, pattern, record->whole_size);
    task->shared = shared;
    *(int64_t *)((char *)task + ((char *)lower - (char *)pattern)) = first;
    *(int64_t *)((char *)task + ((char *)upper - (char *)pattern)) = first + (size - 1) * step;
    if (copier) CALL_PROGRAM(copier, WORD(task), WORD(pattern), index == tasks - 1);
    submit_task(task, is_deferred, 0, NULL);
    first += size * step;
    left -= size;
  }
  discard_task(pattern);
  if (!has_no_group) end_group();
}
STAND_IN(__kmpc_taskloop_5, run_taskloop);

static void run_loose_taskloop(void *ident, int thread, struct task *pattern, int is_deferred,
                               int64_t *lower, int64_t *upper, int64_t step, int has_no_group,
                               int kind, uint64_t number, void *copier) {
  run_taskloop(ident, thread, pattern, is_deferred, lower, upper, step, has_no_group, kind, number,
               false, copier);
}
STAND_IN(__kmpc_taskloop, run_loose_taskloop);

/* Null unless OMP_CANCELLATION allows it. `kind` is libomp's number for the construct. */
static bool *cancellation_of(int kind) {
  enum { PARALLEL = 1, TASKGROUP = 4 };
  struct context *context = SELF;
  if (!context->team->device->may_cancel) return NULL;
  if (kind == TASKGROUP) return context->group ? &context->group->is_cancelled : NULL;
  return kind == PARALLEL ? &context->region->is_cancelled : &context->region->loop_is_cancelled;
}

static int cancel(UNUSED void *ident, UNUSED int thread, int kind) {
  bool *flag = cancellation_of(kind);
  return flag && (*flag = true);
}
STAND_IN(__kmpc_cancel, cancel);

static int is_cancelled(UNUSED void *ident, UNUSED int thread, int kind) {
  const bool *flag = cancellation_of(kind);
  if (flag && !*flag) poll_in_vain();
  return flag && *flag;
}
STAND_IN(__kmpc_cancellationpoint, is_cancelled);
