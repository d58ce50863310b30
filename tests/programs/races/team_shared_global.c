// Each team has its own tile, which only its own threads can race on.
// stdout: 217
#include <omp.h>
#include <stdio.h>
#pragma omp begin declare target
static int tile[32];
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target

int main(void) {
  int total = 0;
#pragma omp target teams num_teams(7) thread_limit(32) reduction(+: total)
  {
#pragma omp parallel
    tile[omp_get_thread_num()] = omp_get_thread_num();
    total += tile[31];
  }
#pragma omp target teams num_teams(7) thread_limit(32)
#pragma omp parallel
  tile[omp_get_thread_num() / 2] = omp_get_thread_num(); // expect: data-race
  printf("%d\n", total);
}
