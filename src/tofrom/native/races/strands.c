#include "strands.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../device/traps.h"
#include "../runtime/faults.h"

#define STACK_SIZE (16ull << 20)
#define GUARD_SIZE (1ull << 20)
enum { POLLS_PER_TURN = 1000 };

THREAD_LOCAL struct schedule *schedule;

void switch_stacks(void **saved, void *resumed);
void enter_strand(void);
__asm__(".text\n"
        ".hidden switch_stacks, enter_strand\n"
        ".globl switch_stacks, enter_strand\n"
        "switch_stacks:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi)\n"
        "  mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        "  .cfi_startproc\n"
        "  .cfi_undefined rip\n" /* a backtrace ends here */
        "enter_strand:\n"
        "  call *%rbx\n"
        "  ud2\n"
        "  .cfi_endproc\n");
enum { SAVED_WORDS = 7, SAVED_RBX = 4, SAVED_RETURN = 6 };

static void *reserve(size_t size, int protection) {
  void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) fail("--races cannot reserve memory: %s", strerror(errno));
  return memory;
}

static void reset(struct strand *strand) {
  strand->children = strand->unfinished_tasks = strand->polls = strand->polled_address = 0;
  forget_all(&strand->known);
  forget_all(&strand->finished_tasks);
  forget_all(&strand->fenced);
  forget_all(&strand->seen);
}

void begin_schedule(void) {
  static THREAD_LOCAL struct schedule *kept; /* with its stacks, for this thread's next launch */
  if (!kept) {
    kept = reserve(sizeof *kept, PROT_READ | PROT_WRITE);
    kept->strands = reserve(MOST_STRANDS * sizeof(struct strand), PROT_READ | PROT_WRITE);
    kept->identities = reserve(REMEMBERED_MOMENTS * sizeof(struct identity), PROT_READ | PROT_WRITE);
    kept->stacks = reserve(MOST_STRANDS * STACK_SIZE, PROT_NONE);
    kept->made = 1;
    kept->thread_number = OPENMP(__kmpc_global_thread_num, int, void *)(&nowhere);
  }
  schedule = kept;
  schedule->now = schedule->stalled = schedule->spins = schedule->tasks = 0;
  schedule->pushed_teams = schedule->pushed_limit = 0;
  schedule->live = 1;
  schedule->first_stack_top = __builtin_frame_address(0) + PAGE_SIZE;
  SELF = schedule->strands;
  reset(SELF);
  SELF->identity = (struct identity){-1, -1, -1, -1, 0, 0};
  SELF->context = (struct context){0};
  learn_moment(&SELF->known, 0); /* which stands for no access */
  tick();
}

void end_schedule(void) {
  WAIT_UNTIL(schedule->live == 1, 0, NULL);
  schedule = NULL;
}

void tick(void) {
  struct strand *self = SELF;
  if (schedule->now == UINT32_MAX - 1) fail("a kernel takes too many steps for --races");
  self->identity.when = ++schedule->now;
  schedule->identities[schedule->now % REMEMBERED_MOMENTS] = self->identity;
  learn_moment(&self->known, schedule->now);
  schedule->ordered = self->known.stretches[self->known.count - 1];
  schedule->unordered = (struct stretch){UINT32_MAX, UINT32_MAX};
}

void acquire(const struct knowledge *news) {
  learn(&SELF->known, news);
  tick();
}

void release(struct knowledge *into) {
  learn(into, &SELF->known);
  tick();
}

void begin_iterations(int64_t first, int64_t last) {
  SELF->identity.first_iteration = first;
  SELF->identity.last_iteration = last;
  tick();
}

void start_next(struct strand *strand) {
  strand->next = schedule->first;
  schedule->first = strand;
  if (!strand->next) schedule->last = strand;
}

static void run_first(void) {
  struct strand *self = SELF, *next = schedule->first;
  schedule->first = next->next;
  SELF = next;
  switch_stacks(&self->stack_pointer, next->stack_pointer);
}

static void take_last_place(void) {
  if (!schedule->first) return;
  SELF->next = NULL;
  schedule->last = schedule->last->next = SELF;
  run_first();
}

void step_aside(void) {
  struct strand *started = schedule->first;
  schedule->first = started->next;
  start_next(SELF);
  start_next(started);
  run_first();
  schedule->stalled = 0;
  tick();
}

void poll_once(void) {
  if (++SELF->polls % POLLS_PER_TURN) return;
  schedule->spins++;
  schedule->stalled = 0;
  take_last_place();
  schedule->stalled = 0;
  tick();
}

void wait_once(int reason, void *caller) {
  if (++schedule->stalled > (reason ? 3 : 5) * schedule->live) {
    const struct region *region = SELF->context.region;
    struct trap trap = {TRAP_DEADLOCK, .size = region->size, .detail = reason};
    trap.parties[0] = (struct party){.team = SELF->identity.team, .thread = SELF->identity.thread};
    trap.address = region->arrived;
    trap.frame_count = tofrom_backtrace((uintptr_t)caller, trap.frames, MAX_FRAMES);
    raise_kernel_trap(&trap);
    _exit(FAILURE_STATUS);
  }
  take_last_place();
}

static void live_and_end(void) {
  struct strand *self = SELF;
  schedule->stalled = 0;
  tick();
  self->born = schedule->now;
  self->work(self->argument);
  WAIT_UNTIL(!self->children, 0, NULL);
  self->parent->children--;
  schedule->live--;
  schedule->stalled = 0;
  self->next = schedule->idle;
  schedule->idle = self;
  run_first();
}

static struct strand *idle_strand(void) {
  struct strand *strand = schedule->idle;
  if (strand) {
    schedule->idle = strand->next;
    return strand;
  }
  if (schedule->made == MOST_STRANDS)
    fail("--races cannot keep more than %d threads and tasks waiting at once", MOST_STRANDS);
  strand = &schedule->strands[schedule->made];
  strand->number = schedule->made++;
  char *stack = schedule->stacks + strand->number * STACK_SIZE;
  if (mprotect(stack + GUARD_SIZE, STACK_SIZE - GUARD_SIZE, PROT_READ | PROT_WRITE))
    fail("--races cannot make a stack: %s", strerror(errno));
  madvise(stack, STACK_SIZE, MADV_NOHUGEPAGE);
  return strand;
}

struct strand *new_strand(void (*work)(void *), void *argument) {
  struct strand *strand = idle_strand(), *self = SELF;
  reset(strand);
  learn(&strand->known, &self->known);
  strand->work = work;
  strand->argument = argument;
  strand->identity = self->identity;
  strand->team = self->team;
  strand->context = (struct context){self->context.region, self->context.thread,
                                     .wanted_threads = self->context.wanted_threads};
  strand->parent = self;
  self->children++;
  schedule->live++;
  /* Tops that are staggered do not all compete for the same lines of the cache. */
  char *top = schedule->stacks + (strand->number + 1) * STACK_SIZE - strand->number % 64 * 320;
  void **saved = strand->stack_pointer = (void **)top - SAVED_WORDS;
  saved[SAVED_RBX] = live_and_end;
  saved[SAVED_RETURN] = enter_strand;
  return strand;
}

bool is_on_stack(uintptr_t address) {
  return birth_of_stack(address) || (uintptr_t)schedule->first_stack_top - address < 3 * STACK_SIZE;
}

moment birth_of_stack(uintptr_t address) {
  uintptr_t number = (address - (uintptr_t)schedule->stacks) / STACK_SIZE;
  return number < MOST_STRANDS ? schedule->strands[number].born : 0;
}
