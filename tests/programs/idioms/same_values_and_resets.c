// Both sides set the same values; an update undoes a kernel; freed and dead storage is reused.
// stdout: 4 4 0 6
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) static int scratch_on_stack(int fill) {
  int scratch[4] = {fill, fill, fill, fill}, first = scratch[0];
#pragma omp target map(to: scratch)
  scratch[0] = 99;
  return first;
}
int main(void) {
  int a[4] = {0}, on_device = 0, on_host = 0;
#pragma omp target data map(to: a)
  {
#pragma omp target
    for (int i = 0; i < 4; i++) a[i] = 1;
    for (int i = 0; i < 4; i++) a[i] = 1;
#pragma omp target
    for (int i = 0; i < 4; i++) a[i] += 5;
#pragma omp target update to(a)
#pragma omp target map(tofrom: on_device)
    for (int i = 0; i < 4; i++) on_device += a[i];
    for (int i = 0; i < 4; i++) on_host += a[i];
  }
  int *first = calloc(512, sizeof(int));
#pragma omp target map(to: first[0:512])
  first[9] = 1;
  free(first);
  int *second = calloc(512, sizeof(int));
  printf("%d %d %d %d\n", on_device, on_host, second[9], scratch_on_stack(2) + scratch_on_stack(4));
  free(second);
}
