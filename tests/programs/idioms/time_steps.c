// Pointers swap inside a data region, a flag and a reduction come back each step, and an
// output-only struct is partly written.
// stdout: 8 steps, sum 32, last 4
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct summary { int steps; double unused[4], last; };
int main(void) {
  int n = 8, i, done = 0, steps = 0;
  double *old = calloc(n, sizeof *old), *new = malloc(n * sizeof *new), sum = 0, step = 0.5;
  struct summary summary, kept;
#pragma omp target enter data map(to: old[0:n]) map(alloc: new[0:n])
  while (!done) {
    sum = 0;
#pragma omp target teams distribute parallel for reduction(+: sum)
    for (i = 0; i < n; i++) sum += new[i] = old[i] + step;
#pragma omp target map(from: done)
    for (i = 0, done = 1; i < n; i++) done &= new[i] >= 4;
    double *spare = old;
    old = new, new = spare, steps++;
  }
#pragma omp target map(from: summary)
  summary.steps = steps, summary.last = old[n - 1];
#pragma omp target exit data map(from: old[0:n]) map(delete: new[0:n])
  memcpy(&kept, &summary, sizeof kept);
  memset(new, 0, n * sizeof *new);
  printf("%d steps, sum %g, last %g\n", kept.steps, sum + new[0], kept.last + old[0] - old[1]);
  free(old), free(new);
}
