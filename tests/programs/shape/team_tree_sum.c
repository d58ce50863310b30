// Each team of 64 threads folds 64 numbers in a team array, as it does on any GPU.
// stdout: 2016 6112 10208 14304
#include <omp.h>
#include <stdio.h>
enum { TEAMS = 4, WIDTH = 64 };
int main(void) {
  int v[TEAMS * WIDTH], total[TEAMS];
  for (int i = 0; i < TEAMS * WIDTH; i++) v[i] = i;
#pragma omp target teams num_teams(TEAMS) thread_limit(WIDTH) map(to: v) map(from: total)
  {
    int part[WIDTH];
#pragma omp parallel
    {
      int me = omp_get_thread_num(), team = omp_get_team_num();
      part[me] = v[team * WIDTH + me];
      for (int gap = 1; gap < WIDTH; gap *= 2) {
#pragma omp barrier
        if (me % (2 * gap) == 0) part[me] += part[me + gap];
      }
      if (me == 0) total[team] = part[0];
    }
  }
  printf("%d %d %d %d\n", total[0], total[1], total[2], total[3]);
}
