#include "kernel/strands.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/threads.h"
#include "base/traps.h"
#include "kernel/parallel.h"
#include "kernel/teams.h"

enum { USUAL_STACK_SIZE = 16 << 20, ROUNDS_BEFORE_YIELD = 16, SLEEP_MICROSECONDS = 200 };
/* Linux allows a process 65,530 mappings by default, and a stack with a guard takes two. */
enum { MOST_GUARDED_STACKS = 16384 };
#define BLAMELESS UINT64_MAX

THREAD_LOCAL struct worker *worker;
THREAD_LOCAL struct context *running_context;
THREAD_LOCAL const struct kernel_observer *observer;

void become_worker(void) {
  pthread_attr_t attributes;
  void *bottom = NULL;
  size_t size = 0;
  if (!pthread_getattr_np(pthread_self(), &attributes)) {
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
  }
  worker = zeroed(sizeof *worker);
  worker->running = &worker->own;
  worker->live = 1;
  worker->lowest_stack = worker->own.bottom = (uintptr_t)bottom;
  worker->highest_stack = worker->own.top = (uintptr_t)bottom + size;
}

static struct strand *new_strand(const struct device_settings *device) {
  static _Atomic int guarded_stacks;
  size_t size = (size_t)device->stack_size ?: affordable_stack_size(USUAL_STACK_SIZE, MOST_THREADS);
  size_t guard = size / 16 & -PAGE_SIZE;
  size = (size + guard + 2 * PAGE_SIZE) & -PAGE_SIZE;
  char *stack =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED)
    fail("there is no room for the stacks of %d waiting threads (%s); check `ulimit -v`, or lower "
         "OMP_STACKSIZE",
         worker->live + 1, strerror(errno));
  madvise(stack, size, MADV_NOHUGEPAGE);
  if (guarded_stacks++ < MOST_GUARDED_STACKS) mprotect(stack, guard, PROT_NONE);
  struct strand *strand = zeroed(sizeof *strand);
  strand->bottom = (uintptr_t)stack;
  strand->top = (uintptr_t)stack + size;
  strand->next_made = worker->own.next_made;
  worker->own.next_made = strand;
  if (strand->bottom < worker->lowest_stack) worker->lowest_stack = strand->bottom;
  if (strand->top > worker->highest_stack) worker->highest_stack = strand->top;
  return strand;
}

const struct strand *strand_holding(uintptr_t address) {
  if (address < worker->lowest_stack || address >= worker->highest_stack) return NULL;
  const struct strand *strand = worker->running;
  if (strand->bottom <= address && address < strand->top) return strand;
  for (strand = &worker->own; strand; strand = strand->next_made)
    if (strand->bottom <= address && address < strand->top) break;
  return strand;
}

static void put_first(struct strand *strand) {
  strand->next = worker->first;
  worker->first = strand;
  if (!strand->next) worker->last = strand;
}

static inline void run_first(void) {
  struct strand *self = worker->running, *next = worker->first;
  struct context *context = running_context;
  worker->first = next->next;
  worker->running = next;
  switch_stacks(&self->stack_pointer, next->stack_pointer);
  running_context = context;
}

static inline void take_last_place(void) {
  if (!worker->first) return;
  worker->running->next = NULL;
  worker->last = worker->last->next = worker->running;
  run_first();
}

static void live_and_end(void) {
  struct strand *self = worker->running;
  running_context = self->context;
  self->work(self->argument);
  note_progress();
  worker->live--;
  self->next = worker->idle;
  worker->idle = self;
  run_first();
}

void start_strand(void (*work)(void *), void *argument, struct context *context) {
  struct strand *strand = worker->idle;
  if (strand) worker->idle = strand->next;
  else strand = new_strand(context->team->device);
  strand->work = work;
  strand->argument = argument;
  strand->context = context;
  strand->rank = BLAMELESS;
  /* Tops that are staggered do not all compete for the same lines of the cache. */
  size_t stagger = slot_for(strand->top, 6) * CACHE_LINE + 1024;
  strand->stack_pointer = prepare_stack((char *)strand->top - stagger, live_and_end);
  worker->live++;
  note_progress();
  put_first(strand);
}

void end_wait(void) {
  note_progress();
  worker->running->rank = BLAMELESS;
  TELL(resumed());
}

void step_aside(void) {
  struct strand *started = worker->first;
  worker->first = started->next;
  put_first(worker->running);
  put_first(started);
  run_first();
  end_wait();
}

void give_way(void) {
  note_progress();
  start_next_thread();
  take_last_place();
  end_wait();
}

/* Locks reach across workers and launches, so a deadlock needs all workers to agree. A new epoch
   begins whenever one stops working or begins to sleep. A sleeping worker confirms an epoch after a
   whole round in which none of its strands could go on. The low bits count the confirmations. */
enum { EPOCH_SHIFT = 16 };
static _Atomic uint64_t epoch_and_count = 1 << EPOCH_SHIFT;
static _Atomic int working;

static void begin_epoch(void) {
  uint64_t old = epoch_and_count;
  while (!atomic_compare_exchange_weak(&epoch_and_count, &old,
                                       ((old >> EPOCH_SHIFT) + 1) << EPOCH_SHIFT)) {}
}

void begin_work(void) {
  note_progress();
  working++;
}

void end_work(void) {
  begin_epoch();
  working--;
}

static bool all_agree_on_deadlock(void) {
  if (worker->idle_rounds == ROUNDS_BEFORE_SLEEP) begin_epoch();
  int workers = working;
  uint64_t state = epoch_and_count, epoch = state >> EPOCH_SHIFT;
  if (worker->seen_epoch == epoch && worker->confirmed_epoch != epoch &&
      atomic_compare_exchange_strong(&epoch_and_count, &state, state + 1))
    worker->confirmed_epoch = epoch;
  worker->seen_epoch = epoch;
  return worker->confirmed_epoch == epoch && (int)(state - (epoch << EPOCH_SHIFT)) == workers &&
         workers == working;
}

void back_off(int round) {
  if (round >= ROUNDS_BEFORE_SLEEP) usleep(SLEEP_MICROSECONDS);
  else if (round >= ROUNDS_BEFORE_YIELD) sched_yield();
  else
    for (int i = 0; i < 4; i++) pause_briefly();
}

/* No strand of this worker could go on. */
static __attribute__((noinline)) void end_idle_round(void) {
  worker->stalled = 0;
  if (worker->idle_rounds <= ROUNDS_BEFORE_SLEEP) worker->idle_rounds++;
  back_off(worker->idle_rounds);
  if (worker->idle_rounds < ROUNDS_BEFORE_SLEEP || note_long_wait() || !all_agree_on_deadlock())
    return;
  const struct strand *culprit = worker->running;
  for (const struct strand *each = worker->first; each; each = each->next)
    if (each->rank < culprit->rank) culprit = each;
  worker->culprit = culprit;
}

/* Only the first team that is stuck reports it, so that the finding is always the same. */
static __attribute__((noinline)) void report_deadlock(int reason, void *caller) {
  const struct context *context = running_context;
  worker->culprit = NULL;
  if (!reason || !earlier_teams_have_ended(context->team, false)) return;
  struct trap trap = {TRAP_DEADLOCK, context->region->arrived, context->region->size,
                      .detail = reason};
  trap.parties[0].team = context->team->league ? context->team->number : -1;
  trap.parties[0].thread = context->active ? context->thread : -1;
  trap.parties[0].first_iteration = -1;
  trace(&trap, caller);
  raise_kernel_trap(&trap);
  fail("a kernel's threads wait for each other");
}

void wait_once(int reason, void *caller) {
  const struct context *context = running_context;
  worker->running->rank =
      reason ? (uint64_t)context->team->number << 32 | context->thread : BLAMELESS;
  if (!start_next_thread() && ++worker->stalled >= worker->live) end_idle_round();
  if (worker->culprit == worker->running) report_deadlock(reason, caller);
  take_last_place();
}
