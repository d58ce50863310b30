/* Sharing one system thread, a worker, among many of a kernel's threads.

   A thread or a team runs as a plain call. Only when one has to wait does the next get a stack of
   its own. A stack, with whatever runs on it, is a strand. A worker's strands take turns in a fixed
   order, and switch only where one waits, so a team does the same on any machine. */
#pragma once
#include "kernel/contexts.h"

struct strand {
  void *stack_pointer;
  struct strand *next;      /* in the queue, or among the idle */
  struct strand *next_made; /* among all of its worker's */
  uintptr_t bottom, top;    /* of its stack */
  void (*work)(void *);
  void *argument;
  struct context *context; /* in which it starts */
  uint64_t rank;           /* While it waits, the lowest is blamed for a deadlock. */
  void *observed;          /* the observer's own */
};

struct worker {
  struct strand *running, *first, *last; /* The last two are the ends of the queue. */
  struct strand *idle;
  struct strand own; /* the system thread's stack */
  int live;
  int stalled, idle_rounds; /* waits, and whole rounds of them, since a strand last got further */
  uint64_t advances;        /* rises whenever one gets further */
  uint64_t serials;
  uintptr_t lowest_stack, highest_stack;

  /* For finding deadlocks. */
  uint64_t seen_epoch, confirmed_epoch;
  const struct strand *culprit;

  /* What it has of a league; see teams.c. */
  struct league *league;
  struct seat *seat;
  struct team *teams, *last_team; /* those that have begun and not ended, in order */
  int next_team, end_team, block_size, awaiting_turn;
  unsigned vain_turns;
};

extern THREAD_LOCAL struct worker *worker;
void become_worker(void);

/* Around the time in which this worker runs a launch's code, and so may end another's wait. */
void begin_work(void);
void end_work(void);

/* Start `work` in this context, on a strand that runs before all that wait. */
void start_strand(void (*work)(void *), void *argument, struct context *context);
/* Let the strand that was just started run, and go on straight after it. */
void step_aside(void);
/* Let all other strands have a turn. */
void give_way(void);

static inline void note_progress(void) {
  worker->stalled = worker->idle_rounds = 0;
  worker->advances++;
}

/* After this many idle rounds a worker sleeps between them, and looks for a deadlock. */
enum { ROUNDS_BEFORE_SLEEP = 1000 };
void back_off(int round);

/* `reason` is one of layout.py's WAITS_FOR numbers, or 0 for a wait that is never to blame. */
void wait_once(int reason, void *caller);
void end_wait(void);
#define WAIT_UNTIL(condition, reason, caller)                                                      \
  do {                                                                                             \
    if (condition) break;                                                                          \
    note_progress();                                                                               \
    do wait_once(reason, caller);                                                                  \
    while (!(condition));                                                                          \
    end_wait();                                                                                    \
  } while (0)

/* This worker's strand whose stack holds the address, or null. */
const struct strand *strand_holding(uintptr_t address);
