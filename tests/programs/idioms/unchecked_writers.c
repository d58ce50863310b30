// Stale host data is overwritten by fread and by a library that has no checks, then used.
// stdout: 8 24 24
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void) {
  int *v = calloc(8, sizeof *v), ones[8] = {1, 1, 1, 1, 1, 1, 1, 1}, threes[8], ends[2];
  int first = 0, second = 0, third = 0;
  for (int i = 0; i < 8; i++) threes[i] = 3;
  if (pipe(ends) || write(ends[1], threes, sizeof threes) < 0) return 1;
#pragma omp target data map(to: v[0:8])
  {
#pragma omp target
    for (int i = 0; i < 8; i++) v[i] = 7;
    if (fread(v, sizeof *v, 8, fmemopen(ones, sizeof ones, "r")) != 8) abort();
    for (int i = 0; i < 8; i++) first += v[i];
#pragma omp target
    for (int i = 0; i < 8; i++) v[i] = 9;
    syscall(SYS_read, ends[0], v, sizeof threes);
#pragma omp target update to(v[0:8])
#pragma omp target map(tofrom: second)
    for (int i = 0; i < 8; i++) second += v[i];
    for (int i = 0; i < 8; i++) third += v[i];
  }
  printf("%d %d %d\n", first, second, third);
  free(v);
}
