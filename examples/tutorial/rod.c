// Heat spreads along a rod. The loops are offloaded, but no directive moves any data.
#include <stdio.h>
#include <stdlib.h>

static void sweep(int n, const double *old, double *new) {
#pragma omp target teams distribute parallel for
  for (int i = 1; i < n - 1; i++) new[i] = old[i] + 0.25 * (old[i - 1] - 2 * old[i] + old[i + 1]);
}

static double heat_in(int n, const double *u) {
  double total = 0;
#pragma omp target teams distribute parallel for reduction(+: total)
  for (int i = 0; i < n; i++) total += u[i];
  return total;
}

int main(void) {
  int n = 10000;
  double *u = calloc(n, sizeof *u), *v = calloc(n, sizeof *v);
  u[n / 2] = 100;
  for (int step = 0; step < 20; step++) {
    sweep(n, u, v);
    sweep(n, v, u);
  }
  double total = heat_in(n, u);
  printf("heat %.3f, peak %.3f\n", total, u[n / 2]);
  free(u);
  free(v);
}
