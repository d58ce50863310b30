// Host threads that map, launch and update at once, with small and large arrays.
// stdout: 0 wrong
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int wrong = 0, step[1] = {3};
#pragma omp parallel num_threads(8) reduction(+: wrong)
  for (int round = 0; round < 100; round++) {
    int n = round % 50 ? 10 + round : 300001, *a = malloc(n * sizeof *a);
    for (int i = 0; i < n; i++) a[i] = i;
#pragma omp target data map(tofrom: a[0:n]) map(to: step)
    {
#pragma omp target teams distribute parallel for
      for (int i = 0; i < n; i++) a[i] += step[0];
#pragma omp target update from(a[1:1])
      a[1] *= 2;
#pragma omp target update to(a[1:1])
    }
    for (int i = 0; i < n; i++) wrong += a[i] != (i == 1 ? 8 : i + 3);
    free(a);
  }
  printf("%d wrong\n", wrong);
}
