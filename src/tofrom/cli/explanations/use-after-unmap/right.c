// The array stays mapped until the kernel has run.
// stdout: 7
#include <omp.h>
#include <stdio.h>
int main(void) {
  int table[4] = {7, 8, 9, 10}, first = 0;
#pragma omp target enter data map(to: table)
  int *saved = omp_get_mapped_ptr(table, omp_get_default_device());
#pragma omp target is_device_ptr(saved) map(from: first)
  first = saved[0];
#pragma omp target exit data map(release: table)
  printf("%d\n", first);
}
