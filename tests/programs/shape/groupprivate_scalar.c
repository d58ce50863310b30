// Clang hands this scalar to the kernel as if it were shared, but each team has its own.
// flags: -fopenmp-version=60
// stdout: 28
#include <omp.h>
#include <stdio.h>
int mine;
#pragma omp groupprivate(mine)
int main(void) {
  int sum = 0;
#pragma omp target teams num_teams(8) reduction(+: sum) map(sum)
  {
    mine = omp_get_team_num();
    sum += mine;
  }
  printf("%d\n", sum + mine);
}
