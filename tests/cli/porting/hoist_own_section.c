// Correct but wasteful. The clause has the section to hoist.
// args: 6
// again: 3
#include <stdio.h>
#include <stdlib.h>
static double *ones(int n) {
  double *p = malloc(n * sizeof *p);
  for (int i = 0; i < n; i++) p[i] = 1;
  return p;
}
int main(int argc, char **argv) {
  int passes = atoi(argv[1]), n = 2000;
  double *weight = ones(n), sum = 0;
  for (int pass = 0; pass < passes; pass++) {
#pragma omp target teams distribute parallel for reduction(+: sum) map(to: weight[0:n])
    for (int i = 0; i < n; i++) sum += weight[i];
  }
  printf("%.0f\n", sum);
}
