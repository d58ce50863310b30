// Correct but wasteful. It ends with 1 on any but the standard size, offloaded or not.
// args: 1000
// again: 20
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = atoi(argv[1]), sum = 0, *a = malloc(n * sizeof(int));
  for (int i = 0; i < n; i++) a[i] = 2;
#pragma omp target teams distribute parallel for reduction(+: sum) map(tofrom: a[0:n])
  for (int i = 0; i < n; i++) sum += a[i];
  printf("%d\n", sum);
  return sum != 2000000;
}
