// A periodic halo, exchanged through the host as MPI would.
// stdout: 64070
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 10, *v = calloc(n + 2, sizeof *v), *w = calloc(n + 2, sizeof *w), sum = 0;
  for (int i = 1; i <= n; i++) v[i] = i * i;
#pragma omp target enter data map(to: v[0:n + 2]) map(alloc: w[0:n + 2])
  for (int step = 0; step < 3; step++) {
#pragma omp target update from(v[1:1])
#pragma omp target update from(v[n:1])
    v[0] = v[n], v[n + 1] = v[1];
#pragma omp target update to(v[0:1])
#pragma omp target update to(v[n + 1:1])
#pragma omp target teams distribute parallel for
    for (int i = 1; i <= n; i++) w[i] = v[i - 1] + 2 * v[i + 1];
#pragma omp target teams distribute parallel for
    for (int i = 1; i <= n; i++) v[i] = w[i];
  }
#pragma omp target exit data map(from: v[0:n + 2]) map(delete: w[0:n + 2])
  for (int i = 1; i <= n; i++) sum += i * v[i];
  printf("%d\n", sum);
  free(v), free(w);
}
