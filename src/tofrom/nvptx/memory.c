/* Storage for variables that other threads may reach, and OpenMP's allocators. */
#include "team.h"

enum { ALIGNMENT = 16 };

PER_TEAM char team_stack[GPU_TEAM_STACK] __attribute__((aligned(ALIGNMENT)));
PER_TEAM uint32_t team_stack_used;

static inline size_t padded(size_t size) { return (size + ALIGNMENT - 1) & -ALIGNMENT; }

void reset_team_stack(void) { team_stack_used = 0; }

static void *or_stop(void *address) {
  if (!address)
    __assertfail("the GPU's heap has room; raise LIBOMPTARGET_HEAP_SIZE", "tofrom", 0, "malloc", 1);
  return address;
}

void *allocate_or_stop(size_t size) { return or_stop(malloc(size ? size : 1)); }

/* The main thread has a stack in team-shared memory. The others use the heap. */
void *__kmpc_alloc_shared(size_t size) {
  if (hardware_thread() != 0 || team_stack_used + padded(size) >= GPU_TEAM_STACK)
    return allocate_or_stop(size);
  team_stack_used += padded(size);
  return (char *)team_stack + team_stack_used - padded(size);
}

void __kmpc_free_shared(void *address, size_t size) {
  if (__nvvm_isspacep_shared(address))
    team_stack_used -= padded(size);
  else
    free(address);
}

/* What `ompx_dyn_cgroup_mem` asks for follows the threads' records; see devices/cuda/kernels.py. */
void *llvm_omp_target_dynamic_shared_alloc(void) {
  char *end = (char *)&__tofrom_threads[2 * hardware_threads()];
  return end + -(uintptr_t)end % GPU_TEAM_MEMORY_ALIGNMENT;
}

/* Every allocator uses the heap. The word before the storage remembers what malloc gave. */
void *omp_aligned_alloc(size_t alignment, size_t size, UNUSED uintptr_t allocator) {
  if (alignment < ALIGNMENT) alignment = ALIGNMENT;
  char *whole = size && size + alignment > size ? malloc(size + alignment) : NULL;
  if (!whole) return NULL;
  char **storage = (char **)(whole + alignment - (uintptr_t)whole % alignment);
  storage[-1] = whole;
  return storage;
}

void *omp_aligned_calloc(size_t alignment, size_t count, size_t each, uintptr_t allocator) {
  size_t size;
  if (__builtin_mul_overflow(count, each, &size)) return NULL;
  void *storage = omp_aligned_alloc(alignment, size, allocator);
  return storage ? __builtin_memset(storage, 0, size) : NULL;
}

void *omp_alloc(size_t size, uintptr_t allocator) { return omp_aligned_alloc(1, size, allocator); }

void *omp_calloc(size_t count, size_t each, uintptr_t allocator) {
  return omp_aligned_calloc(1, count, each, allocator);
}

void omp_free(void *storage, UNUSED uintptr_t allocator) {
  if (storage) free(((void **)storage)[-1]);
}

void *__kmpc_aligned_alloc(UNUSED int32_t thread, size_t alignment, size_t size,
                           UNUSED void *allocator) {
  return or_stop(omp_aligned_alloc(alignment, size ? size : 1, 0));
}

void *__kmpc_alloc(int32_t thread, size_t size, void *allocator) {
  return __kmpc_aligned_alloc(thread, 1, size, allocator);
}

void __kmpc_free(UNUSED int32_t thread, void *storage, UNUSED void *allocator) {
  omp_free(storage, 0);
}
