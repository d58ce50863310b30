// The destination's device number comes first.
// stdout: 42
#include <omp.h>
#include <stdio.h>
int main(void) {
  int host = omp_get_initial_device(), device = omp_get_default_device();
  int result = 0, *buffer = omp_target_alloc(sizeof(int), device);
#pragma omp target is_device_ptr(buffer)
  buffer[0] = 42;
  omp_target_memcpy(&result, buffer, sizeof(int), 0, 0, host, device);
  omp_target_free(buffer, device);
  printf("%d\n", result);
}
