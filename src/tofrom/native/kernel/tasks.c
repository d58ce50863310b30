#include "kernel/tasks.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/spinning.h"
#include "shadow/observers.h"

/* Past this many strands, a task runs as a plain call of its parent's. */
enum { MOST_TASK_STRANDS = 4096 };

void *new_task_storage(size_t size) {
  void *block = aligned_alloc(TASK_ALIGNMENT, (size + TASK_ALIGNMENT - 1) & -TASK_ALIGNMENT);
  if (!block) fail("out of memory");
  tell_renewed((uintptr_t)block, size);
  return memset(block, 0, size);
}

struct task *new_task(UNUSED void *ident, UNUSED int thread, int flags, size_t size,
                      size_t shared_size, task_entry *entry) {
  size = (size + 7) & -8; /* Flang's taskloops count on this, as libomp has it. */
  struct task_record *record = new_task_storage(sizeof *record + size + shared_size);
  record->size = size;
  record->whole_size = size + shared_size;
  record->flags = flags;
  struct task *task = (struct task *)(record + 1);
  task->shared = shared_size ? (char *)task + size : NULL;
  task->entry = entry;
  return task;
}
STAND_IN(__kmpc_omp_task_alloc, new_task);
STAND_IN(__kmpc_omp_target_task_alloc, new_task);

/* Its children keep the address of its context, and an event that of its record. */
static void free_if_unused(struct task_record *record) {
  if (!record || !record->has_ended || record->context.children || record->awaits_event) return;
  TELL(closed(&record->context.children_ended));
  TELL(closed(&record->fork));
  TELL(closed(&record->event));
  tell_renewed((uintptr_t)(record + 1), record->whole_size);
  free(record->dependences);
  free(record);
}

static void destroy_privates(struct task *task) {
  if (record_of(task)->flags & TASK_HAS_DESTRUCTORS) CALL_PROGRAM(task->destructors, 0, WORD(task));
}

void discard_task(struct task *task) {
  destroy_privates(task);
  record_of(task)->has_ended = true;
  free_if_unused(record_of(task));
}

static bool only_reads(const struct dependence *dependence) {
  return dependence->flags == DEPENDENCE_IN;
}

/* Must one of the tasks from `earlier` on end before a task with these dependences may start? */
static bool is_held_back(const struct task_record *earlier, int count,
                         const struct dependence *list) {
  for (; earlier; earlier = earlier->earlier_sibling)
    for (const struct dependence *ours = list; ours < list + count; ours++)
      for (int i = 0; i < earlier->dependence_count; i++) {
        const struct dependence *theirs = &earlier->dependences[i];
        if ((ours->flags | theirs->flags) & DEPENDENCE_ON_ALL) return true;
        if (ours->address == theirs->address && !(only_reads(ours) && only_reads(theirs)))
          return true;
      }
  return false;
}

/* `omp_all_memory` counts as a write to the address 0, which every other dependence reads. */
static void meet_siblings(struct context *parent, int count, const struct dependence *list,
                          bool is_end) {
  if (!observer || !count) return;
  if (!parent->serial) parent->serial = ++worker->serials;
  for (int i = 0; i <= count; i++) {
    bool reads = i == count || only_reads(&list[i]);
    uintptr_t address = i == count || list[i].flags & DEPENDENCE_ON_ALL ? 0 : list[i].address;
    struct meeting *writers = observer->meeting_at(FOR_WRITING_TASKS, address, parent->serial);
    struct meeting *readers = observer->meeting_at(FOR_READING_TASKS, address, parent->serial);
    if (is_end) observer->released(reads ? readers : writers);
    if (!is_end) observer->acquired(writers);
    if (!is_end && !reads) observer->acquired(readers);
  }
}

static void await_dependences(UNUSED void *ident, UNUSED int thread, int count,
                              const struct dependence *list) {
  struct context *context = SELF;
  WAIT_UNTIL(!is_held_back(context->dependent_children, count, list), WAITS_FOR_TASK, CALLER);
  meet_siblings(context, count, list, false);
}
STAND_IN(__kmpc_omp_wait_deps, await_dependences);
STAND_IN(__kmpc_omp_taskwait_deps_51, await_dependences);

static int await_children(void) {
  struct context *context = SELF;
  WAIT_UNTIL(!context->children, WAITS_FOR_TASK, CALLER);
  TELL(acquired(&context->children_ended));
  return 0;
}
STAND_IN(__kmpc_omp_taskwait, await_children);

static void adopt(struct task_record *record) {
  struct context *parent = record->parent = SELF;
  inherit(&record->context, parent, parent->region, parent->thread);
  record->context.task = record;
  record->context.is_final = parent->is_final || record->flags & TASK_IS_FINAL;
  record->context.group = record->group = parent->group;
}

static void run_parts(struct task *task) {
  for (struct task_record *record = record_of(task); record->resumes;) {
    record->resumes = false;
    CALL_PROGRAM(task->entry, 0, WORD(task));
  }
  destroy_privates(task);
}

/* The program itself calls an undeferred task, between these two. */
static void begin_undeferred(UNUSED void *ident, UNUSED int thread, struct task *task) {
  adopt(record_of(task));
  running_context = &record_of(task)->context;
}
STAND_IN(__kmpc_omp_task_begin_if0, begin_undeferred);

static void end_undeferred(UNUSED void *ident, UNUSED int thread, struct task *task) {
  struct task_record *record = record_of(task);
  run_parts(task);
  running_context = record->parent;
  record->has_ended = true;
  free_if_unused(record);
}
STAND_IN(__kmpc_omp_task_complete_if0, end_undeferred);

static bool is_cancelled(const struct task_record *record) {
  return record->group && record->group->is_cancelled;
}

static void tell_end(struct task_record *record) {
  struct region *region = record->context.region;
  observer->acquired(&record->event);
  meet_siblings(record->parent, record->dependence_count, record->dependences, true);
  observer->released(&record->parent->children_ended);
  observer->released(&region->barrier[region->barriers % 2]);
  observer->released(&region->join);
  if (record->group) observer->released(&record->group->join);
  observer->ended();
}

static void run_deferred(void *argument) {
  struct task_record *record = argument;
  struct context *parent = record->parent;
  int count = record->dependence_count;
  TELL(began(AS_TASK, &record->fork, __builtin_frame_address(0)));
  WAIT_UNTIL(!is_held_back(record->earlier_sibling, count, record->dependences), 0, NULL);
  meet_siblings(parent, count, record->dependences, false);
  record->resumes = !is_cancelled(record);
  run_parts((struct task *)(record + 1));
  WAIT_UNTIL(!record->awaits_event, WAITS_FOR_EVENT, NULL);
  if (observer) tell_end(record);
  for (struct task_record **link = &parent->dependent_children; count;
       link = &(*link)->earlier_sibling)
    if (*link == record) {
      *link = record->earlier_sibling;
      break;
    }
  if (record->group) record->group->unfinished--;
  record->context.region->tasks--;
  parent->children--;
  record->has_ended = true;
  free_if_unused(record);
  free_if_unused(parent->task);
}

void submit_task(struct task *task, bool is_deferred, int count, const struct dependence *list) {
  struct task_record *record = record_of(task);
  struct context *parent = SELF;
  if (record == parent->task) {
    record->resumes = true;
    return;
  }
  bool is_included = !is_deferred || parent->is_final || worker->live >= MOST_TASK_STRANDS;
  if (is_included && !record->awaits_event) {
    await_dependences(NULL, 0, count, list);
    begin_undeferred(NULL, 0, task);
    record->resumes = !is_cancelled(record);
    return end_undeferred(NULL, 0, task);
  }
  adopt(record);
  if ((record->dependence_count = count)) {
    record->dependences = memcpy(resized(NULL, count * sizeof *list), list, count * sizeof *list);
    record->earlier_sibling = parent->dependent_children;
    parent->dependent_children = record;
  }
  if (record->group) record->group->unfinished++;
  parent->region->tasks++;
  parent->children++;
  TELL(released(&record->fork));
  start_strand(run_deferred, record, &record->context);
  step_aside();
}

static int submit_after(UNUSED void *ident, UNUSED int thread, struct task *task, int count,
                        const struct dependence *list) {
  submit_task(task, true, count, list);
  return 0;
}
STAND_IN(__kmpc_omp_task_with_deps, submit_after);

static int submit(void *ident, int thread, struct task *task) {
  return submit_after(ident, thread, task, 0, NULL);
}
STAND_IN(__kmpc_omp_task, submit);

static int yield(void) {
  poll_in_vain();
  return 0;
}
STAND_IN(__kmpc_omp_taskyield, yield);
STAND_IN(__kmpc_omp_reg_task_with_affinity, do_nothing);

/* The handle of a detached task's event is the address of its record. */
static void *detach(UNUSED void *ident, UNUSED int thread, struct task *task) {
  record_of(task)->awaits_event = true;
  return record_of(task);
}
STAND_IN(__kmpc_task_allow_completion_event, detach);

FOLLOWS_PROGRAM_POINTER
static int fulfill(struct task_record *record) {
  bool has_ended = record->has_ended; /* Only an undeferred task ends before its event. */
  TELL(released(&record->event));
  record->awaits_event = false;
  if (has_ended) free_if_unused(record);
  return 0;
}
typedef struct task_record *event_handle;
STAND_IN_WITH_NUMBER(omp_fulfill_event, event_handle, fulfill);
