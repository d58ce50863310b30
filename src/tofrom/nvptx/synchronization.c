/* Barriers, locks, and the constructs that pick one thread. */
#include "team.h"

void __kmpc_barrier(AT) { region_barrier(); }
void __kmpc_barrier_simple_spmd(AT) { team_barrier(); }
void __kmpc_flush(UNUSED void *location) { __nvvm_membar_sys(); }

/* Cancellation is off, as it is on the host unless OMP_CANCELLATION is set. */
int32_t __kmpc_cancel(AT, UNUSED int32_t kind) { return 0; }
int32_t __kmpc_cancellationpoint(AT, UNUSED int32_t kind) { return 0; }
int32_t __kmpc_cancel_barrier(AT) { return region_barrier(), 0; }

int32_t __kmpc_single(AT) { return thread_number() == 0; }
int32_t __kmpc_master(AT) { return thread_number() == 0; }
int32_t __kmpc_masked(AT, uint32_t filter) { return thread_number() == filter; }
void __kmpc_end_single(AT) {}
void __kmpc_end_master(AT) {}
void __kmpc_end_masked(AT) {}

void omp_init_lock(uint32_t *lock) { *lock = 0; }
void omp_destroy_lock(UNUSED uint32_t *lock) {}

int omp_test_lock(uint32_t *lock) {
  if (__atomic_exchange_n(lock, 1, __ATOMIC_RELAXED)) return 0;
  __nvvm_membar_gl();
  return 1;
}

enum { FIRST_PAUSE = 32, LONGEST_PAUSE = 16384 };

/* Returns the next pause, in nanoseconds. */
static uint32_t back_off(uint32_t pause) {
  __asm__ volatile("nanosleep.u32 %0;" : : "r"(pause));
  return smaller(2 * pause, LONGEST_PAUSE);
}

void omp_set_lock(uint32_t *lock) {
  for (uint32_t pause = FIRST_PAUSE; !omp_test_lock(lock);) pause = back_off(pause);
}

void omp_unset_lock(uint32_t *lock) {
  __nvvm_membar_gl();
  __atomic_exchange_n(lock, 0, __ATOMIC_RELAXED);
}

void omp_init_lock_with_hint(uint32_t *lock, UNUSED uintptr_t hint) { *lock = 0; }

/* Tasks run at once, so the thread stands for the task that owns one. */
struct nest_lock {
  uint32_t owner, depth;
};

void omp_init_nest_lock(struct nest_lock *lock) { *lock = (struct nest_lock){0, 0}; }
void omp_destroy_nest_lock(UNUSED struct nest_lock *lock) {}

void omp_init_nest_lock_with_hint(struct nest_lock *lock, UNUSED uintptr_t hint) {
  omp_init_nest_lock(lock);
}

int omp_test_nest_lock(struct nest_lock *lock) {
  uint32_t own = team_number() * hardware_threads() + hardware_thread() + 1, owner = 0;
  __atomic_compare_exchange_n(&lock->owner, &owner, own, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  if (owner && owner != own) return 0;
  __nvvm_membar_gl();
  return ++lock->depth;
}

void omp_set_nest_lock(struct nest_lock *lock) {
  for (uint32_t pause = FIRST_PAUSE; !omp_test_nest_lock(lock);) pause = back_off(pause);
}

void omp_unset_nest_lock(struct nest_lock *lock) {
  if (!--lock->depth) omp_unset_lock(&lock->owner);
}

void __kmpc_critical(AT, uint32_t *name) { omp_set_lock(name); }
void __kmpc_critical_with_hint(AT, uint32_t *name, UNUSED uint32_t hint) { omp_set_lock(name); }
void __kmpc_end_critical(AT, uint32_t *name) { omp_unset_lock(name); }

/* Clang has a warp's threads take turns at a critical region. */
uint64_t __kmpc_warp_active_thread_mask(void) { return __nvvm_activemask(); }
void __kmpc_syncwarp(uint64_t members) { __nvvm_bar_warp_sync(members); }

/* A thread cannot reach another's stack, so the bytes pass through the team's memory. */
enum { BROADCAST_PIECE = 64 };
PER_TEAM char broadcast[BROADCAST_PIECE];

void __tofrom_broadcast(char *variable, size_t size, int64_t is_source) {
  for (size_t done = 0; thread_count() > 1 && done < size; done += BROADCAST_PIECE) {
    size_t count = size - done < BROADCAST_PIECE ? size - done : BROADCAST_PIECE;
    for (size_t i = 0; is_source && i < count; i++) broadcast[i] = variable[done + i];
    region_barrier();
    for (size_t i = 0; !is_source && i < count; i++) variable[done + i] = broadcast[i];
    region_barrier();
  }
}
