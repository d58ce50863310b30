/* Debian builds Clang 22 against libomp 19, whose default memory space has another number than the
   one in that Clang's omp.h. libomp would abort at the first allocator that the host makes. */
#include "base/common.h"

enum { DEFAULT_SPACE_IN_22 = 99 };

EXPORT uintptr_t omp_init_allocator(uintptr_t space, int count, void *traits) {
  const uintptr_t *its_own = find_in_openmp("omp_default_mem_space");
  if (space == DEFAULT_SPACE_IN_22 && its_own) space = *its_own;
  return OPENMP(omp_init_allocator, uintptr_t, uintptr_t, int, void *)(space, count, traits);
}
