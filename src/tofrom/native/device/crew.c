/* Each thread that launches kernels leads a crew, whose members take jobs from one counter. So the
   leader never waits for a helper to arrive, and needs none for a kernel that is over in moments. */
#include "crew.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "traps.h"
#include "waits.h"

enum { STACK_SIZE = 64 << 20, GUARD_SIZE = 1 << 20, LARGEST_CREW = 1024, KINDS = 509 };
enum { WATCH_MICROSECONDS = 2000, STALLED_WATCHES = 10 };

/* In nanoseconds. Whatever jobs take beyond the price of helpers adds to their kind's debt, and
   quicker runs pay that off. Helpers come while it is over the tolerance, which one interruption
   stays under. */
enum { PRICE = 10000, PRICE_PER_CORE = 1000, TOLERATED_DEBT = 100000, LARGEST_DEBT = 2000000 };

struct account {
  uintptr_t kind;
  int64_t debt;
};

struct crew {
  const struct jobs *jobs; /* valid for whoever has claimed one and not yet ended it */
  _Atomic int unclaimed, unfinished;
  _Atomic int64_t began;
  _Atomic bool is_watched;
  _Atomic int cores, helpers, working;
  sem_t invitations, finished, alarm;
  struct patience patience;
  struct account accounts[KINDS];
};

int start_thread(void *(*function)(void *), void *argument) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  pthread_attr_setguardsize(&attributes, GUARD_SIZE);
  int error = pthread_create(&thread, &attributes, function, argument);
  pthread_attr_destroy(&attributes);
  return error;
}

static bool try_to_take(void *semaphore) { return !sem_trywait(semaphore); }

static void take(sem_t *semaphore, struct patience *patience) {
  if (spin(patience, try_to_take, semaphore)) return;
  while (sem_wait(semaphore)) {} /* a signal interrupts it */
}

/* Returns how many jobs were unclaimed, the caller's included. */
static int claim(struct crew *crew) {
  int left = crew->unclaimed;
  while (left && !atomic_compare_exchange_weak(&crew->unclaimed, &left, left - 1)) {}
  return left;
}

static void *help(void *argument) {
  struct crew *crew = argument;
  struct patience patience = {0};
  tofrom_use_signal_stack();
  for (;;) {
    take(&crew->invitations, &patience);
    crew->working++;
    for (int left; (left = claim(crew));) {
      crew->jobs->run(crew->jobs, crew->jobs->count - left);
      if (!--crew->unfinished) sem_post(&crew->finished);
    }
    crew->working--;
  }
  return NULL;
}

/* Have this many helpers at work. Where threads are refused, those that we have do it all. */
static void invite(struct crew *crew, int wanted) {
  static _Atomic int all_helpers;
  int working = crew->working, useful = working + crew->unclaimed, invited;
  if (wanted > useful) wanted = useful;
  if (wanted > LARGEST_CREW) wanted = LARGEST_CREW;
  while (crew->helpers < wanted) {
    if (++all_helpers > MOST_HELPERS || start_thread(help, crew)) {
      all_helpers--;
      break;
    }
    crew->helpers++;
  }
  sem_getvalue(&crew->invitations, &invited);
  for (invited += working; invited < wanted; invited++) sem_post(&crew->invitations);
}

/* Sends help to a quick kernel that has turned slow. Sends ever more while no job starts, since a
   team may be waiting for another, as on a GPU with room for both. Returns when the crew rests. */
static void watch_while_busy(struct crew *crew) {
  for (int stalls = 0;;) {
    int64_t began = crew->began;
    int unclaimed = crew->unclaimed;
    usleep(WATCH_MICROSECONDS);
    stalls = began == crew->began && unclaimed == crew->unclaimed ? stalls + 1 : 0;
    if (stalls && !unclaimed) return;
    if (stalls && stalls % STALLED_WATCHES == 0) invite(crew, 2 * crew->working + 1);
    if (nanoseconds() - crew->began > TOLERATED_DEBT) invite(crew, crew->cores - 1);
  }
}

static void *watch(void *argument) {
  struct crew *crew = argument;
  for (;;) {
    while (sem_wait(&crew->alarm)) {}
    do {
      watch_while_busy(crew);
      crew->is_watched = false;
    } while (crew->unclaimed && !atomic_exchange(&crew->is_watched, true));
  }
  return NULL;
}

static struct crew *own_crew(void) {
  static THREAD_LOCAL struct crew *crew;
  if (crew) return crew;
  if (!(crew = calloc(1, sizeof *crew))) fail("out of memory");
  sem_init(&crew->invitations, 0, 0);
  sem_init(&crew->finished, 0, 0);
  sem_init(&crew->alarm, 0, 0);
  start_thread(watch, crew); /* without it, only teams that wait for each other suffer */
  return crew;
}

void run_jobs(const struct jobs *jobs) {
  if (jobs->count == 1) return jobs->run(jobs, 0);
  struct crew *crew = own_crew();
  struct account *account = &crew->accounts[jobs->kind % KINDS];
  if (account->kind != jobs->kind) *account = (struct account){jobs->kind, TOLERATED_DEBT};
  bool is_alone = account->debt < TOLERATED_DEBT, has_ended = false;
  crew->jobs = jobs;
  crew->cores = jobs->cores;
  crew->began = nanoseconds();
  crew->unfinished = jobs->count;
  crew->unclaimed = jobs->count - 1;
  if (!is_alone) invite(crew, jobs->cores - 1);
  if (!crew->is_watched && !atomic_exchange(&crew->is_watched, true)) sem_post(&crew->alarm);
  int64_t start = is_alone ? crew->began : nanoseconds(), spent = 0, done = 0;
  for (int left = jobs->count; left; left = claim(crew)) {
    jobs->run(jobs, jobs->count - left);
    has_ended = !--crew->unfinished;
    done++;
    spent = nanoseconds() - start;
    if (is_alone && spent > TOLERATED_DEBT) {
      invite(crew, jobs->cores - 1);
      is_alone = false;
    }
  }
  int64_t debt = account->debt + spent / done * jobs->count - PRICE - PRICE_PER_CORE * jobs->cores;
  account->debt = debt < 0 ? 0 : debt > LARGEST_DEBT ? LARGEST_DEBT : debt;
  if (!has_ended) take(&crew->finished, &crew->patience);
}
