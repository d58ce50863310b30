// Copies of many pages, at odd offsets, pass on the one element that the kernel leaves out.
// stdout: 9997
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
enum { COUNT = 10000, GAP = 5003 };
int main(void) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  size_t size = (COUNT - 2) * sizeof(int);
  int *first = omp_target_alloc(COUNT * sizeof(int), device);
  int *second = omp_target_alloc(COUNT * sizeof(int), device);
  int *result = malloc(size), sum = 0;
#pragma omp target is_device_ptr(first)
  for (int i = 0; i < COUNT; i++)
    if (i != GAP) first[i] = 1;
  omp_target_memcpy(second, first, size, sizeof(int), 2 * sizeof(int), device, device);
  omp_target_memcpy(result, second, size, 0, sizeof(int), host, device);
  for (int i = 0; i < COUNT - 2; i++)
    if (i != GAP - 2) sum += result[i];
  printf("%d\n", sum);
#pragma omp target is_device_ptr(second) map(sum)
  sum += second[GAP - 1]; // expect: uninitialized-read
  omp_target_free(first, device);
  omp_target_free(second, device);
  free(result);
}
