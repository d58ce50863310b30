/* Logical threads and tasks, here called strands. Under --races a launch runs all of its strands
   on one real thread, each on a stack of its own, and switches only where one has to wait. So a
   program does the same on any machine. */
#pragma once
#include "../device/imports.h"
#include "knowledge.h"

enum { MOST_STRANDS = 4096, REMEMBERED_MOMENTS = 1 << 18 };
enum { DEFAULT_TEAMS = 7, DEFAULT_THREADS = 32, MOST_THREADS = 1024 };

/* Who ran at a moment. -1 stands for no team, thread or iteration, and 0 for no task.
   A task of -1 means that it has been forgotten. */
struct identity {
  int64_t first_iteration, last_iteration;
  int32_t team, thread, task;
  moment when;
};

struct team {
  int number, count, thread_limit;
  moment born; /* which tells it from every other team of the launch */
};

/* A parallel region, or the single thread that a team or a kernel starts with. */
struct region {
  int size, level, active_level, arrived, ended, tasks;
  unsigned barriers;
  struct knowledge gathered; /* by the barrier or the end that is being reached */
  struct knowledge passed;   /* by the last barrier */
  uint64_t ordered_turn;
  struct knowledge ordered;
  void *copied; /* what `copyprivate` hands on */
  moment born;
  const struct region *outer;
  int outer_thread;
};

/* The chunks of a loop that are left for one strand: `next`, and then every `step`. */
struct share {
  uint64_t lower, count, next, step, chunk;
  int width; /* of the loop's counter, in bytes */
  bool is_ordered, has_had_turn;
  uint64_t current;
};

enum dealing { NOT_ANNOUNCED, ONE_BLOCK_EACH, IN_TURN };

/* What an implicit or explicit task has. A nested region sets a strand's aside for a while. */
struct context {
  struct region *region;
  int thread, wanted_threads, pushed_threads;
  unsigned singles, doacross_loops;
  uint64_t ordered_base;
  struct share share;
  enum dealing dealing;
  struct doacross *doacross;
  struct taskgroup *group;
  struct task *task;
  bool is_final;
};

struct strand {
  void *stack_pointer;
  struct strand *next;
  int number; /* of its stack */
  moment born;
  void (*work)(void *);
  void *argument;

  struct knowledge known;
  struct identity identity;
  struct team *team;
  struct context context;

  struct strand *parent;
  int children;         /* that still need this record */
  int unfinished_tasks; /* among them */
  struct knowledge finished_tasks;

  struct knowledge fenced; /* at its last flush */
  struct knowledge seen;   /* through relaxed reads, and known after its next flush */
  unsigned polls;
  uintptr_t polled_address;
  uint64_t polled_value;
};

struct schedule {
  struct strand *running, *first, *last; /* the last two are of the queue */
  moment now;
  struct stretch ordered, unordered; /* the running strand's last answers from `look_up` */
  int live, stalled, spins, tasks;
  int pushed_teams, pushed_limit;
  int thread_number; /* libomp's, of the real thread */
  struct strand *idle, *strands;
  int made;
  char *stacks, *first_stack_top;
  struct identity *identities;
};

/* Null outside a launch under --races. */
extern THREAD_LOCAL struct schedule *schedule;
#define SELF (schedule->running)

/* The calling thread becomes the launch's first strand, until all others have ended. */
void begin_schedule(void);
void end_schedule(void);

/* A strand that starts out as the running one is, and runs before all that wait. */
struct strand *new_strand(void (*work)(void *), void *argument);
void start_next(struct strand *strand);
static inline bool may_add_strands(int count) { return schedule->live + count < MOST_STRANDS; }

/* Begin a new moment for the running strand: after it has passed on or gained knowledge. */
void tick(void);
void acquire(const struct knowledge *news);
void release(struct knowledge *into);
void begin_iterations(int64_t first, int64_t last);

/* Let a strand that was just started run, and go on straight after it. */
void step_aside(void);
/* The running strand looks for a change that another must make. */
void poll_once(void);

/* `reason` is one of layout.py's WAITS_FOR numbers, or 0 for a wait that is never to blame. */
void wait_once(int reason, void *caller);
#define WAIT_UNTIL(condition, reason, caller)                                                      \
  do {                                                                                             \
    if (condition) break;                                                                          \
    schedule->stalled = 0;                                                                         \
    do wait_once(reason, caller);                                                                  \
    while (!(condition));                                                                          \
    schedule->stalled = 0;                                                                         \
    tick();                                                                                        \
  } while (0)
static inline bool all_are_waiting(void) { return schedule->stalled >= schedule->live; }

bool is_on_stack(uintptr_t address);
/* When the stack that holds an address was last handed out, or 0 for other memory. */
moment birth_of_stack(uintptr_t address);

/* Make kernels call `function` in the place of the library's `name`. See imports.c. */
#define STAND_IN(name, function)                                                                   \
  static const struct stand_in stand_in_##name                                                     \
      __attribute__((used, section("tofrom_stand_ins"), aligned(16))) = {#name, (void *)function}
/* For a routine whose Fortran twin takes the same arguments. */
#define STAND_IN_BOTH(name, function)                                                              \
  STAND_IN(name, function);                                                                        \
  STAND_IN(name##_, function)
