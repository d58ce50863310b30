// Work for several programs to do at once, from tiny kernels to long ones; or none at all.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 128, LARGE = 1 << 22 };

static void add_one(double *a, int length) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < length; i++) a[i]++;
}

int main(int argc, char **argv) {
  const char *work = argc > 1 ? argv[1] : "";
  int length = strcmp(work, "sweeps") ? SMALL : LARGE;
  double *a = calloc(length, sizeof *a);
#pragma omp target data map(tofrom: a[0:length])
  {
    add_one(a, SMALL);
    if (!strcmp(work, "launches"))
      for (int round = 0; round < 200000; round++) {
#pragma omp target
        a[0]++;
      }
    if (!strcmp(work, "teams"))
      for (int round = 0; round < 50000; round++) add_one(a, SMALL);
    if (!strcmp(work, "sweeps"))
      for (int round = 0; round < 400; round++) add_one(a, LARGE);
    if (!strcmp(work, "idle")) puts("waiting"), fflush(stdout), getchar();
  }
  return a[0] < 1;
}
