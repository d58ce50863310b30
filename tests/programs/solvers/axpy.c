// A vector update.
// stdout: 25150
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 100;
  double *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y), sum = 0;
  for (int i = 0; i < n; i++) x[i] = i + 1, y[i] = 2 * i + 1;
#pragma omp target teams distribute parallel for map(to: x[0:n]) map(tofrom: y[0:n])
  for (int i = 0; i < n; i++) y[i] += 3 * x[i];
  for (int i = 0; i < n; i++) sum += y[i];
  printf("%g\n", sum);
  free(x), free(y);
}
