// The kernel stores the value itself.
// stdout: 12
#include <cstdio>
#include <omp.h>
#pragma omp begin declare target
int scratch;
#pragma omp allocate(scratch) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target
int main() {
  int seed = 4, result = 0;
#pragma omp target map(from: result)
  {
    scratch = seed;
    result = 3 * scratch;
  }
  std::printf("%d\n", result);
}
