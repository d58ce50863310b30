/* Tasks in kernels. Each runs at once, on a strand of its own so that it can wait. */
#pragma once
#include "base/task_records.h"
#include "kernel/strands.h"

enum { TASK_ALIGNMENT = 64 };

/* It comes before the compiler's struct task. */
struct task_record {
  struct context context;
  struct context *parent;
  struct taskgroup *group; /* that waits for it */
  struct task_record *earlier_sibling;
  size_t size, whole_size; /* without and with the shared variables */
  int flags, dependence_count;
  struct dependence *dependences;
  bool resumes; /* An untied task hands itself back after each of its parts. */
  bool has_ended;
  _Atomic bool awaits_event;
  struct meeting fork, event;
} __attribute__((aligned(TASK_ALIGNMENT)));

struct taskgroup {
  struct taskgroup *outer;
  int unfinished, reduction_count;
  bool is_cancelled;
  struct task_reduction *reductions;
  struct private_copy *copies;
  struct meeting join;
};

static inline struct task_record *record_of(struct task *task) {
  return (struct task_record *)task - 1;
}

/* Storage of zeros, with no history of accesses. */
void *new_task_storage(size_t size);
struct task *new_task(void *ident, int thread, int flags, size_t size, size_t shared_size,
                      task_entry *entry);
void submit_task(struct task *task, bool is_deferred, int count, const struct dependence *list);
/* For one that was never submitted. */
void discard_task(struct task *task);
