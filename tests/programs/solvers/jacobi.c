// Jacobi sweeps in a data region, with the middle value printed along the way.
// stdout: 3.5
// stdout: 49.5625 99.125
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 16;
  double *u = calloc(n, sizeof *u), *next = calloc(n, sizeof *next);
  u[0] = 64, u[n - 1] = 128;
#pragma omp target data map(tofrom: u[0:n]) map(alloc: next[0:n])
  for (int step = 0; step < 12; step++) {
#pragma omp target teams distribute parallel for
    for (int i = 1; i < n - 1; i++) next[i] = (u[i - 1] + u[i + 1]) / 2;
#pragma omp target teams distribute parallel for
    for (int i = 1; i < n - 1; i++) u[i] = next[i];
    if (step == 9) {
#pragma omp target update from(u[8:1])
      printf("%g\n", u[8]);
    }
  }
  printf("%g %g\n", u[1], u[n - 2]);
  free(u), free(next);
}
