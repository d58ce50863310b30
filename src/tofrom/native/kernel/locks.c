/* Locks and critical sections. As on a GPU, they exclude the threads of all teams from each other,
   though OpenMP promises that only within a team. So only there do they order anything.

   The locks that are held are kept in a table. A lock's own bytes may have come from the host,
   where libomp has filled them in. */
#include <stdatomic.h>
#include <stdlib.h>

#include "kernel/spinning.h"

enum { BUCKET_BITS = 10 };

struct held {
  const void *lock;
  const struct context *holder;
  int depth;
  struct held *next;
};

static struct bucket {
  atomic_flag is_busy;
  struct held *first;
} buckets[1 << BUCKET_BITS];

/* Leaves the lock's bucket closed to other workers, and returns the lock's place in it. */
static struct held **open_bucket(const void *lock, struct bucket **bucket) {
  *bucket = &buckets[slot_for((uintptr_t)lock, BUCKET_BITS)];
  for (int round = 0; atomic_flag_test_and_set(&(*bucket)->is_busy); round++) back_off(round);
  struct held **link = &(*bucket)->first;
  while (*link && (*link)->lock != lock) link = &(*link)->next;
  return link;
}

/* Returns how deeply the caller now holds the lock, or 0. */
static int try_to_take(const void *lock, bool nests) {
  struct bucket *bucket;
  struct held **link = open_bucket(lock, &bucket);
  int depth = 0;
  if (!*link) {
    *link = resized(NULL, sizeof **link);
    **link = (struct held){lock, running_context, depth = 1, NULL};
  } else if (nests && (*link)->holder == running_context) {
    depth = ++(*link)->depth;
  }
  atomic_flag_clear(&bucket->is_busy);
  return depth;
}

static void give_up(const void *lock, bool wholly) {
  struct bucket *bucket;
  struct held **link = open_bucket(lock, &bucket), *held = *link;
  if (held && (wholly || !--held->depth)) *link = held->next;
  else held = NULL;
  atomic_flag_clear(&bucket->is_busy);
  free(held);
}

static struct meeting *meeting_of(const void *lock) {
  return observer->meeting_at(FOR_LOCK, (uintptr_t)lock, running_context->team->number);
}

/* A GPU would fault on a lock that was never mapped, so we do too. */
FOLLOWS_PROGRAM_POINTER
static const void *touched(const volatile char *lock) {
  (void)SELF;
  (void)*lock;
  return (const void *)lock;
}

static void take(const void *lock, bool nests, void *caller) {
  WAIT_UNTIL(try_to_take(lock, nests), WAITS_FOR_LOCK, caller);
  TELL(acquired(meeting_of(lock)));
}

static int test(const void *lock, bool nests) {
  int depth = try_to_take(lock, nests);
  if (depth) TELL(acquired(meeting_of(lock)));
  else poll_in_vain();
  return depth;
}

static void reset_lock(void *lock) { give_up(touched(lock), true); }
static void set_lock(void *lock) { take(touched(lock), false, CALLER); }
static void set_nested_lock(void *lock) { take(touched(lock), true, CALLER); }
static int test_lock(void *lock) { return test(touched(lock), false); }
static int test_nested_lock(void *lock) { return test(touched(lock), true); }

static void unset_lock(void *lock) {
  TELL(released(meeting_of(lock)));
  give_up(lock, false);
}

STAND_IN_BOTH(omp_init_lock, reset_lock);
STAND_IN_BOTH(omp_init_lock_with_hint, reset_lock);
STAND_IN_BOTH(omp_destroy_lock, reset_lock);
STAND_IN_BOTH(omp_set_lock, set_lock);
STAND_IN_BOTH(omp_unset_lock, unset_lock);
STAND_IN_BOTH(omp_test_lock, test_lock);
STAND_IN_BOTH(omp_init_nest_lock, reset_lock);
STAND_IN_BOTH(omp_init_nest_lock_with_hint, reset_lock);
STAND_IN_BOTH(omp_destroy_nest_lock, reset_lock);
STAND_IN_BOTH(omp_set_nest_lock, set_nested_lock);
STAND_IN_BOTH(omp_unset_nest_lock, unset_lock);
STAND_IN_BOTH(omp_test_nest_lock, test_nested_lock);

static void begin_critical(UNUSED void *ident, UNUSED int thread, void *name) {
  take(touched(name), false, CALLER);
}
STAND_IN(__kmpc_critical, begin_critical);
STAND_IN(__kmpc_critical_with_hint, begin_critical);

static void end_critical(UNUSED void *ident, UNUSED int thread, void *name) { unset_lock(name); }
STAND_IN(__kmpc_end_critical, end_critical);

/* C++ guards the initialisation of a function's static variable. Its own library would block the
   whole worker, and with it the strand that is doing the initialisation. */
static int begin_initialisation(_Atomic char *is_done) {
  take(touched((char *)is_done), false, CALLER);
  TELL(read_atomically((uintptr_t)is_done, true));
  if (!*is_done) return true;
  unset_lock(is_done);
  return false;
}
STAND_IN(__cxa_guard_acquire, begin_initialisation);

static void end_initialisation(_Atomic char *is_done) {
  *is_done = true;
  TELL(wrote_atomically((uintptr_t)is_done, true));
  unset_lock(is_done);
}
STAND_IN(__cxa_guard_release, end_initialisation);
STAND_IN(__cxa_guard_abort, unset_lock);
