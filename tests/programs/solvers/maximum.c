// A serial search that returns two scalars.
// stdout: 100 30
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 50, *v = malloc(n * sizeof *v), best = -1, where = -1;
  for (int i = 0; i < n; i++) v[i] = i * 37 % 101;
#pragma omp target map(to: v[0:n]) map(tofrom: best) map(tofrom: where)
  for (int i = 0; i < n; i++)
    if (v[i] > best) best = v[i], where = i;
  printf("%d %d\n", best, where);
  free(v);
}
