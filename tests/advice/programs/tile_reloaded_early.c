// A team's tile is reloaded for the next block while other threads still read it.
// right: 8128 8128
// says: after line 19, add `#pragma omp barrier`
#include <omp.h>
#include <stdio.h>
enum { W = 32, N = 128 };
static void potential(const float *q, float *phi) {
#pragma omp target teams num_teams(N / W) thread_limit(W) map(to : q[0 : N]) map(tofrom : phi[0 : N])
  {
    float tile[W];
#pragma omp parallel
    {
      int me = omp_get_thread_num(), width = omp_get_num_threads();
      for (int block = 0; block < N; block += W) {
        for (int j = me; j < W; j += width) tile[j] = q[block + j]; // expect: data-race
#pragma omp barrier
        for (int base = omp_get_team_num() * W; base < N; base += omp_get_num_teams() * W)
          for (int i = me; i < W; i += width)
            for (int j = 0; j < W; j++) phi[base + i] += tile[j];
      } // next block
    }
  }
}
int main(void) {
  static float q[N], phi[N];
  for (int i = 0; i < N; i++) q[i] = i;
  potential(q, phi);
  printf("%g %g\n", phi[0], phi[N - 1]);
}
