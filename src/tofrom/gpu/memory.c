/* Storage for variables that other threads may reach, and OpenMP's allocators. */
#include "team.h"

enum { TEAM_STACK_SIZE = 2048, ALIGNMENT = 16 };

PER_TEAM char team_stack[TEAM_STACK_SIZE] __attribute__((aligned(ALIGNMENT)));
PER_TEAM uint32_t team_stack_used;

static inline size_t padded(size_t size) { return (size + ALIGNMENT - 1) & -ALIGNMENT; }

void reset_team_stack(void) { team_stack_used = 0; }

void *allocate_or_stop(size_t size) {
  void *address = malloc(size ? size : 1);
  if (!address)
    __assertfail("the GPU's heap has room; raise LIBOMPTARGET_HEAP_SIZE", "tofrom", 0, "malloc", 1);
  return address;
}

/* The main thread has a stack in team-shared memory. The others use the heap. */
void *__kmpc_alloc_shared(size_t size) {
  if (hardware_thread() != 0 || team_stack_used + padded(size) >= TEAM_STACK_SIZE)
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

void *omp_alloc(size_t size, UNUSED uintptr_t allocator) { return size ? malloc(size) : NULL; }
void omp_free(void *address, UNUSED uintptr_t allocator) { free(address); }

void *__kmpc_alloc(UNUSED int32_t thread, size_t size, UNUSED void *allocator) {
  return allocate_or_stop(size);
}

void __kmpc_free(UNUSED int32_t thread, void *address, UNUSED void *allocator) { free(address); }
