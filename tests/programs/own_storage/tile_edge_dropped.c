// The sweep computes with an edge that nobody loaded, but only the middle is a result.
// says: shows in none of this launch's results
// exit: 0
// stdout: 120
#include <omp.h>
#include <stdio.h>
enum { N = 32 };
int main(void) {
  float out[N] = {0}, sum = 0;
#pragma omp target teams num_teams(1) thread_limit(N) map(out)
  {
    float tile[N];
#pragma omp parallel
    {
      int me = omp_get_thread_num(), is_inside = me > 0 && me < N - 1;
      if (is_inside) tile[me] = 2;
      tile[me] *= 2; // expect: uninitialized-read
#pragma omp barrier
      if (is_inside) out[me] = tile[me];
    }
  }
  for (int i = 0; i < N; i++) sum += out[i];
  printf("%g\n", sum);
}
