#include "locks.h"

#include <stdlib.h>
#include <string.h>

#include "teams.h"

/* Reductions of a team's threads, and of a league's teams, each have a lock at this address. */
enum { REDUCTION = 1, FIRST_BITS = 6 };

static THREAD_LOCAL struct {
  struct lock **buckets;
  unsigned bits;
  size_t count;
} table;

static struct lock **bucket_of(uintptr_t address, moment scope) {
  return &table.buckets[(address ^ (uint64_t)scope << 40) * 0x9e3779b97f4a7c15ull >> (64 - table.bits)];
}

static struct lock *find_lock(uintptr_t address, moment scope) {
  struct lock *lock = table.count ? *bucket_of(address, scope) : NULL;
  while (lock && (lock->address != address || lock->scope != scope)) lock = lock->next;
  return lock;
}

static void insert(struct lock *lock) {
  struct lock **bucket = bucket_of(lock->address, lock->scope);
  lock->next = *bucket;
  *bucket = lock;
}

/* Hands each lock to `take`, and leaves a new table of that many bits, or none. */
static void empty_table(void (*take)(struct lock *), unsigned bits) {
  struct lock **old = table.buckets;
  size_t count = old ? 1ull << table.bits : 0, size = sizeof *old << bits;
  table.buckets = bits ? memset(resized(NULL, size), 0, size) : NULL;
  table.bits = bits;
  for (size_t at = 0; at < count; at++)
    for (struct lock *lock = old[at], *next; lock; lock = next) {
      next = lock->next;
      take(lock);
    }
  free(old);
}

struct lock *lock_at(uintptr_t address, moment scope) {
  struct lock *lock = find_lock(address, scope);
  if (lock) return lock;
  if (!table.buckets || table.count >> table.bits)
    empty_table(insert, table.buckets ? table.bits + 2 : FIRST_BITS);
  lock = resized(NULL, sizeof *lock);
  *lock = (struct lock){.address = address, .scope = scope};
  insert(lock);
  table.count++;
  return lock;
}

static void free_lock(struct lock *lock) {
  free_knowledge(&lock->known);
  free_knowledge(&lock->readers);
  free(lock);
}

void forget_locks(void) {
  empty_table(free_lock, 0);
  table.count = 0;
}

/* OpenMP's locks exclude only the threads of one team from each other. */
static struct lock *team_lock(const void *address) {
  return lock_at((uintptr_t)address, SELF->team->born);
}

static int take(struct lock *lock, void *caller) {
  WAIT_UNTIL(!lock->depth, WAITS_FOR_LOCK, caller);
  lock->holder = SELF;
  acquire(&lock->known);
  return lock->depth = 1;
}

static void give_up(struct lock *lock) {
  if (lock->depth && !--lock->depth) release(&lock->known);
}

static void begin_critical(UNUSED void *ident, UNUSED int thread, void *name) {
  take(team_lock(name), CALLER);
}
static void end_critical(UNUSED void *ident, UNUSED int thread, void *name) {
  give_up(team_lock(name));
}
STAND_IN(__kmpc_critical, begin_critical);
STAND_IN(__kmpc_critical_with_hint, begin_critical);
STAND_IN(__kmpc_end_critical, end_critical);

static void reset_lock(void *address) { team_lock(address)->depth = 0; }
static void set_lock(void *address) { take(team_lock(address), CALLER); }
static void unset_lock(void *address) { give_up(team_lock(address)); }

static int test_lock(void *address) {
  poll_once();
  struct lock *lock = team_lock(address);
  return lock->depth ? 0 : take(lock, CALLER);
}

static int set_nested_lock(void *address) {
  struct lock *lock = team_lock(address);
  return lock->depth && lock->holder == SELF ? ++lock->depth : take(lock, CALLER);
}

static int test_nested_lock(void *address) {
  struct lock *lock = team_lock(address);
  return lock->depth && lock->holder == SELF ? ++lock->depth : test_lock(address);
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

/* Outside any parallel region, it is the teams that combine their results. */
static struct lock *reduction_lock(void) {
  const struct region *region = SELF->context.region;
  return lock_at(REDUCTION, region->level ? region->born : WHOLE_LAUNCH);
}

/* 1 means "combine now". */
static int begin_reduction(void) { return take(reduction_lock(), CALLER); }
static void end_reduction(void) { give_up(reduction_lock()); }

static void end_reduction_and_wait(void) {
  end_reduction();
  meet_at_barrier(CALLER);
}

STAND_IN(__kmpc_reduce, begin_reduction);
STAND_IN(__kmpc_reduce_nowait, begin_reduction);
STAND_IN(__kmpc_end_reduce, end_reduction_and_wait);
STAND_IN(__kmpc_end_reduce_nowait, end_reduction);

/* In Flang's kernels, the threads of every team add straight to the same variable. */
static int begin_flang_reduction(void) { return take(lock_at(REDUCTION, WHOLE_LAUNCH), CALLER); }
static void end_flang_reduction(void) { give_up(lock_at(REDUCTION, WHOLE_LAUNCH)); }
STAND_IN(__tofrom_reduce, begin_flang_reduction);
STAND_IN(__tofrom_reduce_nowait, begin_flang_reduction);
STAND_IN(__tofrom_end_reduce, end_flang_reduction);
STAND_IN(__tofrom_end_reduce_nowait, end_flang_reduction);

/* A strand that keeps finding what it found before is waiting for another. */
void poll_address(uintptr_t address, size_t size) {
  uint64_t value = 0;
  memcpy(&value, (void *)address, size < sizeof value ? size : sizeof value);
  if (address != SELF->polled_address || value == SELF->polled_value) poll_once();
  SELF->polled_address = address;
  SELF->polled_value = value;
}

void read_atomically(uintptr_t address, bool acquires) {
  const struct lock *lock = find_lock(address, WHOLE_LAUNCH);
  if (lock && acquires) acquire(&lock->known);
  else if (lock) learn(&SELF->seen, &lock->known);
}

void write_atomically(uintptr_t address, bool releases) {
  if (releases) release(&lock_at(address, WHOLE_LAUNCH)->known);
  else if (SELF->fenced.count) learn(&lock_at(address, WHOLE_LAUNCH)->known, &SELF->fenced);
}

void fence(void) {
  poll_once();
  acquire(&SELF->seen);
  forget_all(&SELF->seen);
  release(&SELF->fenced);
}
STAND_IN(__kmpc_flush, fence);
