// Under unified memory, the host can use what omp_target_alloc returns.
// stdout: 42 42
#include <omp.h>
#include <stdio.h>
#pragma omp requires unified_shared_memory

int main(void) {
  int *small = omp_target_alloc(sizeof(int), 0), *large = omp_target_alloc(4 << 20, 0);
  *small = large[1000] = 21;
#pragma omp target is_device_ptr(small, large)
  *small *= 2, large[1000] *= 2;
  printf("%d %d\n", *small, large[1000]);
  omp_target_free(small, 0), omp_target_free(large, 0);
}
