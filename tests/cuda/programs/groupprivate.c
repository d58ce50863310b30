// Clang leaves a groupprivate variable in global memory, where it would outlast its team.
// flags: -fopenmp-version=60
// stdout: 0 1
#include <omp.h>
#include <stdio.h>
int main(void) {
  int wrong = 0;
  unsigned long addresses[2];
#pragma omp target teams num_teams(4) thread_limit(8) map(from: addresses) reduction(+: wrong)
  {
    static int tile[8], everyones;
#pragma omp groupprivate(tile)
#pragma omp parallel
    tile[omp_get_thread_num()] = omp_get_team_num();
    wrong += tile[0] != omp_get_team_num();
    if (!omp_get_team_num()) addresses[0] = (unsigned long)tile, addresses[1] = (unsigned long)&everyones;
  }
  printf("%d %d\n", wrong, addresses[0] >> 16 != addresses[1] >> 16);
}
