// Just below a section, far above one, and into storage freed before one of the same size came.
#include <omp.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int *v = calloc(1 << 22, sizeof *v), far = argc << 21, sum = 0;
#pragma omp target map(to: v[4:4]) map(tofrom: sum)
  sum += v[2 + argc]; // expect: out-of-bounds
  int *old = omp_target_alloc(64, 0);
  omp_target_free(old, 0);
  int *fresh = omp_target_alloc(64, 0);
#pragma omp target is_device_ptr(old, fresh)
  {
    fresh[0] = 1;
    old[0] = 2; // expect: use-after-unmap
  }
#pragma omp target map(to: v[0:16]) map(tofrom: sum)
  sum += v[far]; // expect: out-of-bounds
  return sum;
}
