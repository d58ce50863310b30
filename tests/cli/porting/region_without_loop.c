// Correct but wasteful: two kernels in a row.
// args: 4000
// again: 100
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = atoi(argv[1]);
  double *a = calloc(n, sizeof *a), sum = 0;
#pragma omp target teams distribute parallel for map(tofrom: a[0:n])
  for (int i = 0; i < n; i++) a[i] += 1;
#pragma omp target teams distribute parallel for map(tofrom: a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 3;
  for (int i = 0; i < n; i++) sum += a[i];
  printf("%.0f\n", sum);
}
