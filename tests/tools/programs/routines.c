#include <omp.h>
int main(void) {
  int values[8] = {0}, host = omp_get_initial_device();
  int *first = omp_target_alloc(sizeof values, 0), *second = omp_target_alloc(sizeof values, 1);
  omp_target_memset(first, 1, sizeof values, 0);
  omp_target_memcpy(first, values, 16, 4, 0, 0, host);
  omp_target_memcpy(second, first, sizeof values, 0, 0, 1, 0);
  omp_target_associate_ptr(values, second, sizeof values, 0, 1);
#pragma omp target device(1)
  values[2]++;
#pragma omp target update from(values) device(1)
  omp_target_disassociate_ptr(values, 1);
  omp_target_free(first, 0);
  omp_target_free(second, 1);
  return values[0] != 0x01010101 || values[1] != 0;
}
