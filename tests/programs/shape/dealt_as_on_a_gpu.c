// A loop that asks which thread runs it gets a GPU's answer.
// stdout: 0
#include <omp.h>
#include <stdio.h>
int main(void) {
  int wrong = 0;
#pragma omp target teams distribute parallel for num_teams(5) thread_limit(16) reduction(+: wrong)
  for (int i = 0; i < 1000; i++) wrong += omp_get_thread_num() != i % 16 || omp_get_team_num() != i / 16 % 5;
#pragma omp target parallel for num_threads(7) reduction(+: wrong)
  for (int i = 0; i < 100; i++) wrong += omp_get_thread_num() != i % 7;
#pragma omp target parallel for num_threads(4) schedule(static) reduction(+: wrong)
  for (int i = 0; i < 100; i++) wrong += omp_get_thread_num() != i / 25;
  printf("%d\n", wrong);
}
