// Large arrays change state a page at a time, yet each element keeps its own.
// stdout: 6 6 6
#include <stdio.h>
#include <stdlib.h>

enum { N = 5000, GAP = 2600 };
static volatile double sink;

static void add_one(double *a) {
  for (int i = 0; i < N; i++) a[i]++;
}

int main(void) {
  double *a = (double *)calloc(N + 1, sizeof *a) + 1;
#pragma omp target data map(to: a[0:N])
  {
    for (int round = 0; round < 3; round++) {
      add_one(a);
#pragma omp target update to(a[0:N])
#pragma omp target
      add_one(a);
      if (round == 2) break;
#pragma omp target update from(a[0:N])
    }
#pragma omp target update from(a[0:GAP])
#pragma omp target update from(a[GAP + 1:N - GAP - 1])
    printf("%g %g %g\n", a[GAP - 1], a[GAP + 1], a[N - 1]);
    sink = a[GAP] + 1; // expect: stale-read
#pragma omp target update from(a[0:N])
    add_one(a);
#pragma omp target
    a[0] = a[GAP] + 1; // expect: stale-read
  }
}
