// The value is copied to the host first.
// stdout: 42
#include <omp.h>
#include <stdio.h>
int main(void) {
  int device = omp_get_default_device(), result;
  int *buffer = omp_target_alloc(sizeof(int), device);
#pragma omp target is_device_ptr(buffer)
  buffer[0] = 42;
  omp_target_memcpy(&result, buffer, sizeof(int), 0, 0, omp_get_initial_device(), device);
  printf("%d\n", result);
  omp_target_free(buffer, device);
}
