// The struct stays mapped, and its attached pointer outlives the pointee. A raw buffer is never set.
#include <omp.h>
#include <stdlib.h>
struct grid { int n; double *cells; };
int main(void) {
  struct grid g = {4, calloc(4, sizeof(double))};
  double sum = 0, *raw = omp_target_alloc(32, 0);
#pragma omp target enter data map(to: g, g.cells[0:4])
#pragma omp target exit data map(release: g.cells[0:4])
#pragma omp target map(tofrom: sum) is_device_ptr(raw)
  {
    sum += g.cells[1]; // expect: use-after-unmap
    sum += raw[2]; // expect: uninitialized-read
  }
#pragma omp target exit data map(release: g)
  omp_target_free(raw, 0);
}
