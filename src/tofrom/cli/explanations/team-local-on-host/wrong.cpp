// The host updates a global that exists only inside a team.
#include <cstdio>
#include <omp.h>
#pragma omp begin declare target
int scratch;
#pragma omp allocate(scratch) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target
int main() {
  int seed = 4, result = 0;
  scratch = seed;
#pragma omp target update to(scratch) // expect: team-local-on-host
#pragma omp target map(from: result)
  {
    result = 3 * scratch;
  }
  std::printf("%d\n", result);
}
