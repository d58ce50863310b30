// The device memory routines, and a declare-target global.
// stdout: 5 6 0 0 14 1
#include <omp.h>
#include <stdio.h>

int scale = 1;
#pragma omp declare target(scale)

int main(void) {
  int host = omp_get_initial_device(), values[4] = {5, 3, 0, 0}, mapped = 7, copy = 0;
  int *buffer = omp_target_alloc(sizeof values, 0);
  omp_target_memcpy(buffer, values, sizeof values, 0, 0, 0, host);
  scale = 2;
#pragma omp target update to(scale)
#pragma omp target data map(to: mapped)
  {
#pragma omp target is_device_ptr(buffer) map(mapped)
    buffer[1] *= scale, mapped *= scale;
    omp_target_memcpy(&copy, omp_get_mapped_ptr(&mapped, 0), sizeof copy, 0, 0, host, 0);
  }
  omp_target_memcpy(values, buffer, sizeof values, 0, 0, host, 0);
  omp_target_free(buffer, 0);
  printf("%d %d %d %d %d %d\n", values[0], values[1], values[2], values[3], copy,
         omp_target_is_present(&scale, 0));
}
