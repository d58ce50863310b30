// The team's tile lacks room for its halo, so the last thread writes past its end.
#include <omp.h>
#include <stdio.h>
int main(void) {
  int out[32];
#pragma omp target teams num_teams(1) thread_limit(32) map(from: out)
  {
    int tile[32];
#pragma omp parallel
    {
      int me = omp_get_thread_num();
      if (me == 0) tile[0] = 0;
      tile[me + 1] = me; // expect: out-of-bounds
#pragma omp barrier
      out[me] = tile[me];
    }
  }
  printf("%d\n", out[5]);
}
