// A tile's edge is never loaded. It is moved about with the rest, and only the last kernel uses it.
// stdout: 186
#include <omp.h>
#include <stdio.h>
enum { N = 32 };
int main(void) {
  float out[N] = {0}, sum = 0;
#pragma omp target teams num_teams(1) thread_limit(N) map(out)
  {
    float tile[N], other[N];
#pragma omp parallel
    {
      int me = omp_get_thread_num();
      float mine[2];
      if (me > 0) tile[me] = 2;
#pragma omp barrier
      for (int k = 0; k < 2; k++) mine[k] = tile[me];
      float value = tile[me];
      other[me] = tile[me];
#pragma omp barrier
      tile[me] = mine[1];
      if (me > 0) out[me] = value + other[me] + tile[me];
    }
  }
  for (int i = 0; i < N; i++) sum += out[i];
  printf("%g\n", sum);

#pragma omp target teams num_teams(1) thread_limit(N) map(out)
  {
    float tile[N], other[N];
#pragma omp parallel
    {
      int me = omp_get_thread_num();
      if (me > 0) tile[me] = 2;
      other[me] = tile[me];
      out[me] = 2 * other[me]; // expect: uninitialized-read
    }
  }
}
