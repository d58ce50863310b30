// The host reads through a pointer to device memory.
#include <omp.h>
#include <stdio.h>
int main(void) {
  int device = omp_get_default_device(), result;
  int *buffer = omp_target_alloc(sizeof(int), device);
#pragma omp target is_device_ptr(buffer)
  buffer[0] = 42;
  result = buffer[0]; // expect: device-pointer-on-host
  printf("%d\n", result);
  omp_target_free(buffer, device);
}
