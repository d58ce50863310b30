// The grid has a halo, and the map clause leaves the last cell out.
// names: u[33]
// right: 64
#include <stdio.h>
#include <stdlib.h>
static void smooth(int n, const double *u, double *v) {
#pragma omp target teams distribute parallel for map(to: u[0:n + 1]) \
    map(from: v[1:n])
  for (int i = 1; i <= n; i++) v[i] = u[i - 1] + u[i + 1]; // expect: out-of-bounds
}
int main(void) {
  int n = 32;
  double *u = malloc((n + 2) * sizeof *u), *v = malloc((n + 2) * sizeof *v), sum = 0;
  for (int i = 0; i < n + 2; i++) u[i] = 1;
  smooth(n, u, v);
  for (int i = 1; i <= n; i++) sum += v[i];
  printf("%g\n", sum);
}
