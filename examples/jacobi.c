// A Jacobi solver that gives the right answer, but maps its arrays inside the loop.
// options: --profile
// stdout: 16.8955
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const int n = 100000, sweeps = 10;
  double *u = calloc(n, sizeof *u), *next = calloc(n, sizeof *next), *f = malloc(n * sizeof *f);
  for (int i = 0; i < n; i++) f[i] = i % 7;

  for (int sweep = 0; sweep < sweeps; sweep++) {
#pragma omp target teams loop map(to: u[0:n], f[0:n]) map(tofrom: next[0:n])
    for (int i = 1; i < n - 1; i++) next[i] = 0.5 * (u[i - 1] + u[i + 1] + f[i]);
#pragma omp target teams loop map(to: next[0:n]) map(from: u[0:n])
    for (int i = 0; i < n; i++) u[i] = next[i];
  }

  printf("%.4f\n", u[n / 2]);
  free(u), free(next), free(f);
}
