// The section's length is given in elements.
// stdout: 6
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 4, sum = 0, *v = malloc(n * sizeof(int));
  for (int i = 0; i < n; i++) v[i] = i;
#pragma omp target map(to: v[0:n]) map(tofrom: sum)
  for (int i = 0; i < n; i++) sum += v[i];
  printf("%d\n", sum);
  free(v);
}
