// One thread for each element, so `from` is the right map.
// stdout: 0 wrong
#include <omp.h>
#include <stdio.h>
enum { TEAMS = 8, WIDTH = 128, N = TEAMS * WIDTH };
int main(void) {
  int square[N], wrong = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(WIDTH) map(from: square)
#pragma omp parallel
  {
    int i = omp_get_team_num() * WIDTH + omp_get_thread_num();
    square[i] = i * i;
  }
  for (int i = 0; i < N; i++) wrong += square[i] != i * i;
  printf("%d wrong\n", wrong);
}
