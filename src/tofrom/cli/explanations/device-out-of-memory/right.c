// env: TOFROM_DEVICE_MEMORY=16M
// stdout: 276
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int n = 1 << 17, total = 0;
  for (int step = 0; step < 24; step++) {
    double *snapshot = calloc(n, sizeof *snapshot);
#pragma omp target enter data map(to: snapshot[0:n])
#pragma omp target
    snapshot[0] = step;
#pragma omp target exit data map(from: snapshot[0:n])
    total += snapshot[0];
    free(snapshot);
  }
  printf("%d\n", total);
}
