// OpenMP 6.0: each team has its own copy of a groupprivate variable.
// flags: -fopenmp-version=60
// stdout: 1
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
int main(void) {
  int own[2], ready = 0;
#pragma omp target teams num_teams(2) map(from : own) map(ready)
  {
    static volatile int mine;
#pragma omp groupprivate(mine)
    mine = omp_get_team_num();
    for (double end = omp_get_wtime() + 0.02; omp_get_wtime() < end;) continue;
    own[omp_get_team_num()] = mine;
  }
  printf("%d\n", own[0] == 0 && own[1] == 1);
}
