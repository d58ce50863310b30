/* OpenMP's allocators in a kernel. Every memory space is the device's heap. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "kernel/contexts.h"
#include "kernel/heap.h"

/* From omp.h. */
enum { NULL_ALLOCATOR = 0, DEFAULT_ALLOCATOR = 1 };
enum { ALIGNMENT = 2, POOL_SIZE = 4, FALLBACK = 5, FALLBACK_DATA = 6 };
enum { DEFAULT_FALLBACK = 11, NULL_FALLBACK = 12, ABORT_FALLBACK = 13, ALLOCATOR_FALLBACK = 14 };
#define DEFAULT_VALUE UINTPTR_MAX

struct trait {
  int key;
  uintptr_t value;
};

/* A handle is a place in this table, plus FIRST_HANDLE. Any other handle has no traits, so one that
   the host made is harmless here, as on a GPU. */
enum { FIRST_HANDLE = 1 << 10, MOST_ALLOCATORS = 1 << 12, LOAN_BITS = 12 };
static struct allocator {
  _Atomic bool is_taken;
  size_t alignment, pool_size;
  _Atomic size_t used;
  uintptr_t fallback, fallback_handle;
} allocators[MOST_ALLOCATORS];

/* The blocks of allocators that have traits. A header beside a block could be overrun. */
static struct loan {
  void *bytes;
  size_t size;
  uintptr_t handle;
  struct loan *next;
} *loans[1 << LOAN_BITS];
static pthread_mutex_t loan_lock = PTHREAD_MUTEX_INITIALIZER;

static struct allocator *allocator_of(uintptr_t handle) {
  return handle - FIRST_HANDLE < MOST_ALLOCATORS ? &allocators[handle - FIRST_HANDLE] : NULL;
}

FOLLOWS_PROGRAM_POINTER
static uintptr_t make_allocator(UNUSED uintptr_t space, int count, const struct trait *traits) {
  struct allocator *made = allocators;
  while (atomic_exchange(&made->is_taken, true))
    if (++made == allocators + MOST_ALLOCATORS) return NULL_ALLOCATOR;
  made->alignment = made->used = made->fallback_handle = 0;
  made->pool_size = SIZE_MAX;
  made->fallback = DEFAULT_FALLBACK;
  for (const struct trait *each = traits; each < traits + count; each++) {
    if (each->value == DEFAULT_VALUE) continue;
    if (each->key == ALIGNMENT) made->alignment = each->value;
    if (each->key == POOL_SIZE) made->pool_size = each->value;
    if (each->key == FALLBACK) made->fallback = each->value;
    if (each->key == FALLBACK_DATA) made->fallback_handle = each->value;
  }
  return FIRST_HANDLE + (made - allocators);
}

static int destroy_allocator(uintptr_t handle) {
  if (allocator_of(handle)) allocator_of(handle)->is_taken = false;
  return 0;
}

static void lend(struct loan loan) {
  if (!allocator_of(loan.handle)) return;
  struct loan **first = &loans[slot_for(WORD(loan.bytes), LOAN_BITS)], *kept = zeroed(sizeof *kept);
  pthread_mutex_lock(&loan_lock);
  loan.next = *first;
  *(*first = kept) = loan;
  pthread_mutex_unlock(&loan_lock);
}

/* Its handle is NULL_ALLOCATOR if there was none. */
static struct loan end_loan(void *bytes) {
  struct loan **link = &loans[slot_for(WORD(bytes), LOAN_BITS)], loan = {0};
  if (!*link) return loan;
  pthread_mutex_lock(&loan_lock);
  while (*link && (*link)->bytes != bytes) link = &(*link)->next;
  if (*link) {
    loan = **link;
    free(*link);
    *link = loan.next;
    allocator_of(loan.handle)->used -= loan.size;
  }
  pthread_mutex_unlock(&loan_lock);
  return loan;
}

static void *allocate(size_t alignment, size_t size, uintptr_t handle, void *caller) {
  handle = handle ?: (uintptr_t)SELF->settings.allocator;
  struct allocator *allocator = allocator_of(handle);
  if (allocator && allocator->alignment > alignment) alignment = allocator->alignment;
  if (!size || size >= ADDRESS_LIMIT) return NULL;
  bool fits = !allocator || (allocator->used += size) <= allocator->pool_size;
  void *bytes = fits ? allocate_in_kernel(size, alignment, NULL, caller) : NULL;
  if (bytes) lend((struct loan){bytes, size, .handle = handle});
  if (bytes || !allocator) return bytes;
  allocator->used -= size;
  if (allocator->fallback == ABORT_FALLBACK) CALL_PROGRAM(abort, 0);
  if (allocator->fallback == NULL_FALLBACK) return NULL;
  bool has_other =
      allocator->fallback == ALLOCATOR_FALLBACK && allocator->fallback_handle != handle;
  handle = has_other ? allocator->fallback_handle ?: DEFAULT_ALLOCATOR : DEFAULT_ALLOCATOR;
  return allocate(alignment, size, handle, caller);
}

static void give_back(void *bytes) {
  end_loan(bytes);
  free_in_kernel(bytes);
}

static void *allocate_zeros(size_t alignment, size_t count, size_t each, uintptr_t handle,
                            void *caller) {
  size_t size;
  if (__builtin_mul_overflow(count, each, &size)) return NULL;
  return cleared(allocate(alignment, size, handle, caller), size, caller);
}

static void *reallocate(void *old, size_t size, uintptr_t handle) {
  struct loan loan = end_loan(old);
  void *bytes = allocate(0, size, handle ?: loan.handle, CALLER);
  copy_block(bytes, size, old, CALLER);
  struct allocator *lender = allocator_of(loan.handle);
  if (bytes || !size) {
    free_in_kernel(old);
  } else if (lender) {
    lender->used += loan.size;
    lend(loan);
  }
  return bytes;
}

static void *allocate_plainly(size_t size, uintptr_t handle) {
  return allocate(0, size, handle, CALLER);
}
static void *allocate_aligned(size_t alignment, size_t size, uintptr_t handle) {
  return allocate(alignment, size, handle, CALLER);
}
static void *allocate_plain_zeros(size_t count, size_t each, uintptr_t handle) {
  return allocate_zeros(0, count, each, handle, CALLER);
}
static void *allocate_aligned_zeros(size_t alignment, size_t count, size_t each, uintptr_t handle) {
  return allocate_zeros(alignment, count, each, handle, CALLER);
}
static uintptr_t default_allocator(void) { return SELF->settings.allocator; }
static int set_default_allocator(uintptr_t handle) {
  SELF->settings.allocator = handle ?: DEFAULT_ALLOCATOR;
  return 0;
}

STAND_IN(omp_init_allocator, make_allocator);
STAND_IN_WITH_NUMBER(omp_destroy_allocator, uintptr_t, destroy_allocator);
STAND_IN_BOTH(omp_get_default_allocator, default_allocator);
STAND_IN_WITH_NUMBER(omp_set_default_allocator, uintptr_t, set_default_allocator);
STAND_IN(omp_alloc, allocate_plainly);
STAND_IN(omp_aligned_alloc, allocate_aligned);
STAND_IN(omp_calloc, allocate_plain_zeros);
STAND_IN(omp_aligned_calloc, allocate_aligned_zeros);
STAND_IN(omp_realloc, reallocate);
STAND_IN(omp_free, give_back);

/* The compilers' own calls, for clauses and directives, begin with a thread's identifier. */
#define AFTER_THREAD(name, result, function, parameters, ...)                                      \
  static result compiled_##name parameters { return function(__VA_ARGS__); }                       \
  STAND_IN(name, compiled_##name)
#define THREAD UNUSED int thread

AFTER_THREAD(__kmpc_init_allocator, uintptr_t, make_allocator,
             (THREAD, uintptr_t space, int count, const struct trait *traits), space, count,
             traits);
AFTER_THREAD(__kmpc_destroy_allocator, int, destroy_allocator, (THREAD, uintptr_t handle), handle);
AFTER_THREAD(__kmpc_alloc, void *, allocate, (THREAD, size_t size, uintptr_t handle), 0, size,
             handle, CALLER);
AFTER_THREAD(__kmpc_aligned_alloc, void *, allocate,
             (THREAD, size_t alignment, size_t size, uintptr_t handle), alignment, size, handle,
             CALLER);
AFTER_THREAD(__kmpc_free, void, give_back, (THREAD, void *bytes), bytes);
