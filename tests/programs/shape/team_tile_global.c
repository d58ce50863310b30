// A team-shared global is each team's own, so teams that run at once do not disturb each other.
// stdout: 0 1
#include <omp.h>
#include <stdio.h>
#pragma omp begin declare target
volatile int tile[16];
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target
int main(void) {
  int kept[2];
#pragma omp target teams num_teams(2) map(from: kept)
  {
    tile[3] = omp_get_team_num();
    for (double end = omp_get_wtime() + 0.02; omp_get_wtime() < end;) continue;
    kept[omp_get_team_num()] = tile[3];
  }
  printf("%d %d\n", kept[0], kept[1]);
}
