// Chunks that go through the device as dependent tasks.
// stdout: 234
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 12, *v = malloc(n * sizeof *v), sum = 0;
  for (int i = 0; i < n; i++) v[i] = i + 1;
#pragma omp target data map(alloc: v[0:n])
  {
    for (int at = 0; at < n; at += 4) {
#pragma omp target update to(v[at:4]) nowait depend(out: v[at])
#pragma omp target nowait depend(inout: v[at])
      for (int i = at; i < at + 4; i++) v[i] *= 3;
#pragma omp target update from(v[at:4]) nowait depend(in: v[at])
    }
#pragma omp taskwait
  }
  for (int i = 0; i < n; i++) sum += v[i];
  printf("%d\n", sum);
  free(v);
}
