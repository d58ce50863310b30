#include "kernel/crew.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/threads.h"
#include "base/waits.h"

enum { MOST_HELPERS = 4096 }; /* in the whole process */

struct private_crew {
  struct crew crew;
  _Atomic uint32_t working;
  _Atomic bool is_awaited;
  int helpers;
  sem_t invitations;
  struct patience patience;
};

static struct private_crew *new_crew(int cores) {
  struct private_crew *own = aligned_alloc(CACHE_LINE, sizeof *own);
  struct seat *seats = aligned_alloc(CACHE_LINE, cores * sizeof *seats);
  if (!own || !seats) fail("out of memory");
  *own = (struct private_crew){.crew = {.seated = 1, .cores = cores, .seats = seats}};
  for (int i = 0; i < cores; i++) seats[i] = (struct seat){NO_TEAM, false};
  sem_init(&own->invitations, 0, 0);
  return own;
}

static int count_cores(void) {
  cpu_set_t allowed[8];
  return sched_getaffinity(0, sizeof allowed, allowed) ? 1 : CPU_COUNT_S(sizeof allowed, allowed);
}

struct crew *own_crew(void) {
  static THREAD_LOCAL struct private_crew *own;
  if (!own) own = new_crew(count_cores());
  return &own->crew;
}

static bool take_invitation(void *semaphore) { return !sem_trywait(semaphore); }

/* The leader waits for `working` to fall to 0 only once no team is unclaimed. So a helper that
   counts itself, and then finds an unclaimed team, knows that the league is still there. */
static void *help(void *argument) {
  struct private_crew *own = argument;
  struct crew *crew = &own->crew;
  struct seat *seat = &crew->seats[crew->seated++];
  struct patience patience = {0};
  use_signal_stack();
  for (;;) {
    if (!spin(&patience, take_invitation, &own->invitations))
      while (sem_wait(&own->invitations)) {} /* A signal interrupts it. */
    if (!crew->unclaimed) continue;
    own->working++;
    if (crew->unclaimed) crew->work(crew->league, seat);
    if (!--own->working && own->is_awaited) wake_all(&own->working);
  }
  return NULL;
}

/* Where the system refuses threads, those that there are do all the work. */
void invite_helpers(struct crew *crew) {
  static _Atomic int all_helpers;
  struct private_crew *own = (struct private_crew *)crew;
  int wanted = smaller(crew->cores - 1, crew->unclaimed), invited;
  while (own->helpers < wanted && all_helpers < MOST_HELPERS &&
         !start_thread(help, own, affordable_stack_size(KERNEL_STACK_SIZE, crew->cores))) {
    own->helpers++;
    all_helpers++;
  }
  sem_getvalue(&own->invitations, &invited);
  for (; invited < wanted; invited++) sem_post(&own->invitations);
}

static bool is_resting(void *own) { return !((struct private_crew *)own)->working; }

void await_helpers(struct crew *crew) {
  struct private_crew *own = (struct private_crew *)crew;
  if (is_resting(own) || spin(&own->patience, is_resting, own)) return;
  own->is_awaited = true;
  for (uint32_t count; (count = own->working);) sleep_while(&own->working, count, NULL);
  own->is_awaited = false;
}
