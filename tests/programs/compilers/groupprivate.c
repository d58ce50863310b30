// Correct: each team has its own copy of the variable.
// flags: -fopenmp-version=60
// stdout: 6
#include <omp.h>
#include <stdio.h>
#pragma omp begin declare target
int own;
#pragma omp groupprivate(own)
#pragma omp end declare target
int main(void) {
  int sum = 0;
#pragma omp target teams num_teams(4) reduction(+ : sum)
  {
    own = omp_get_team_num();
    sum += own;
  }
  printf("%d\n", sum);
}
