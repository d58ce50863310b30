/* Storage that a kernel allocates has no history, whoever had those addresses before. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

#include "history.h"

static void *fresh(void *block, size_t size) {
  if (block) forget_accesses((uintptr_t)block, size);
  return block;
}

static void *allocate(size_t size) { return fresh(malloc(size), size); }
static void *allocate_zeros(size_t count, size_t size) { return fresh(calloc(count, size), count * size); }
static void *allocate_aligned(size_t alignment, size_t size) {
  return fresh(aligned_alloc(alignment, size), size);
}
static void *allocate_object(size_t size, size_t alignment) { return allocate_aligned(alignment, size); }

static int allocate_into(void **block, size_t alignment, size_t size) {
  int error = posix_memalign(block, alignment, size);
  if (!error) fresh(*block, size);
  return error;
}

/* A library may hand the storage out again unseen. */
static void *retired(void *block) { return fresh(block, block && history ? malloc_usable_size(block) : 0); }
FOLLOWS_PROGRAM_POINTER
static void give_back(void *block) { free(retired(block)); }
FOLLOWS_PROGRAM_POINTER
static void *resize(void *block, size_t size) { return fresh(realloc(retired(block), size), size); }

STAND_IN(malloc, allocate);
STAND_IN(calloc, allocate_zeros);
STAND_IN(aligned_alloc, allocate_aligned);
STAND_IN(posix_memalign, allocate_into);
STAND_IN(realloc, resize);
STAND_IN(free, give_back);
STAND_IN(_Znwm, allocate);
STAND_IN(_Znam, allocate);
STAND_IN(_ZnwmSt11align_val_t, allocate_object);
STAND_IN(_ZnamSt11align_val_t, allocate_object);
STAND_IN(_ZdlPv, give_back);
STAND_IN(_ZdaPv, give_back);
STAND_IN(_ZdlPvm, give_back);
STAND_IN(_ZdaPvm, give_back);

/* libomp's allocators take up to four words, of which `size` makes the number of bytes. */
#define FROM_OPENMP(name, size)                                                                    \
  static void *fresh_##name(size_t a, size_t b, size_t c, size_t d) {                              \
    return fresh(OPENMP(name, void *, size_t, size_t, size_t, size_t)(a, b, c, d), size);          \
  }                                                                                                \
  STAND_IN(name, fresh_##name)

FROM_OPENMP(omp_alloc, a);
FROM_OPENMP(omp_aligned_alloc, b);
FROM_OPENMP(omp_calloc, a * b);
FROM_OPENMP(omp_aligned_calloc, b * c);
FROM_OPENMP(omp_realloc, b);
FROM_OPENMP(__kmpc_alloc, b);
FROM_OPENMP(__kmpc_aligned_alloc, c);
