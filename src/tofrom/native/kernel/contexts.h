/* OpenMP's nesting. A league has teams, a team has parallel regions, and a region has threads.
   Each thread and each task runs in a context. One system thread runs all that is inside a team,
   so none of these records needs a lock. */
#pragma once
#include <stdarg.h>

#include "arch/calls.h"
#include "kernel/launch.h"
#include "kernel/observer.h"
#include "kernel/stand_ins.h"

/* The body of a `teams` or `parallel` region, and all of its arguments. */
struct outlined {
  void *function;
  int64_t count;
  const int64_t *arguments;
};

/* Outside a `teams` construct there is a team 0 of 1, which has no league. */
struct team {
  const struct launch *launch;
  struct device_settings *device;
  struct league *league;
  int number, count;
  int thread_limit; /* what a clause or a variable has set, or 0 */
  bool is_in_distribute;
  uint64_t first_iteration, last_iteration; /* of its share of that loop */
  struct team_copy *copies;                 /* of team-shared globals */
  struct team *next;                        /* among those that share a system thread */
  /* How its threads have polled memory; see spinning.c. */
  unsigned polls, repeats;
  uintptr_t polled_address;
  uint64_t polled_value;
};

/* A parallel region, or the single thread that a team or a kernel starts with. */
struct region {
  int size, level;
  const struct context *parent;
  struct outlined body;
  /* A region that is one loop need not run the threads that get none of it. `present` are run, and
     the loop is divided as if among `sharers`. Otherwise both equal `size`. */
  int traits, present, sharers;
  int started, ended, arrived, tasks;
  unsigned barriers;
  uint64_t reductions, ordered_turn;
  bool is_watched; /* when it began. All its threads must divide their work in the same way. */
  bool reduces_among_teams, is_cancelled, loop_is_cancelled;
  void *copied; /* what `copyprivate` hands on */
  struct doacross *doacross_loops;
  struct meeting fork, join, barrier[2], reduction, ordered;
};

/* The chunks of a loop that are left for one team or thread: `next`, and then every `step`. */
struct share {
  uint64_t lower, count, next, step, chunk, current;
  int width; /* of the loop's counter, in bytes */
  bool is_ordered, has_had_turn;
};
CHECK_WORDS(share, SHARE_WORDS);

struct context {
  struct team *team;
  struct region *region;
  struct region *active; /* the enclosing region that has several threads, or null */
  struct task_settings settings;
  void *observed; /* the observer's own */
  int thread;

  /* What the program has announced for its next construct. */
  int pushed_teams, pushed_limit, pushed_threads, pushed_traits;
  struct share *pushed_share;

  unsigned singles, reductions, doacross_loops;
  uint64_t ordered_base;
  struct share dispatched;

  struct task_record *task;               /* null for a thread's implicit task */
  struct task_record *dependent_children; /* the unfinished ones with `depend`, newest first */
  struct taskgroup *group;
  int children; /* that are unfinished */
  bool is_final;
  uint64_t serial;
  struct meeting children_ended;
};

extern THREAD_LOCAL struct context *running_context;

/* A constructor in an image may call the runtime outside any launch. This gives it a context. */
struct context *adopt_thread(void);
#define SELF (running_context ?: adopt_thread())

/* The context in which a thread or a task of `parent` starts. */
static inline void inherit(struct context *child, const struct context *parent,
                           struct region *region, int thread) {
  /* Compilers would clear all of a larger initialiser with an instruction that is slow to start. */
  static const struct context blank;
  *child = blank;
  child->team = parent->team;
  child->region = region;
  child->active = region->size > 1 ? region : parent->active;
  child->settings = parent->settings;
  child->observed = parent->observed;
  child->thread = thread;
}

/* Outlined functions first take the addresses of two numbers, which they only hand back to us. */
extern const int32_t thread_identifier;
#define TAKE_ARGUMENTS(body, count, function)                                                      \
  int64_t words[(count) + 2 + WORDS_ALWAYS_READ];                                                  \
  words[0] = words[1] = WORD(&thread_identifier);                                                  \
  va_list list;                                                                                    \
  va_start(list, function);                                                                        \
  for (int i = 0; i < (count); i++) words[i + 2] = va_arg(list, int64_t);                          \
  va_end(list);                                                                                    \
  struct outlined body = {function, (count) + 2, words}

/* Call one of a kernel's functions that takes up to six words. */
#define CALL_PROGRAM(function, ...)                                                                \
  call_with_words(function, WORDS_ALWAYS_READ, (const int64_t[WORDS_ALWAYS_READ]){__VA_ARGS__})
