// Two devices and the host each write their own part, and each device has scratch of its own.
// options: --devices=2
// stdout: 18
#include <stdio.h>
int main(void) {
  int v[9] = {0}, scratch[3], sum = 0;
  for (int d = 0; d < 2; d++) {
#pragma omp target enter data map(to: v) map(alloc: scratch) device(d)
#pragma omp target device(d)
    for (int i = 0; i < 3; i++) scratch[i] = d + 1;
  }
  for (int d = 0; d < 2; d++) {
#pragma omp target device(d) nowait
    for (int i = 0; i < 3; i++) v[3 * d + i] = scratch[i];
  }
  for (int i = 6; i < 9; i++) v[i] = 3;
#pragma omp taskwait
  for (int d = 0; d < 2; d++) {
#pragma omp target update from(v[3 * d:3]) device(d)
#pragma omp target exit data map(release: v, scratch) device(d)
  }
  for (int i = 0; i < 9; i++) sum += v[i];
  printf("%d\n", sum);
}
