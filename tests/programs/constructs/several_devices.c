// Each device has its own memory and globals; the last number is the host's.
// options: --devices=3
// stdout: 3 devices, host 3
// stdout: 0 0 10 | 1 0 11 | 2 0 12 | 3 1 13 |
// stdout: passed 11
#include <omp.h>
#include <stdio.h>
int base = 10;
#pragma omp declare target enter(base)
int main(void) {
  int count = omp_get_num_devices();
  printf("%d devices, host %d\n", count, omp_get_initial_device());
  for (int d = 0; d <= count; d++) {
    int number, initial, value;
#pragma omp target device(d) map(from: number, initial, value)
    number = omp_get_device_num(), initial = omp_is_initial_device(), value = 10 + d;
    printf("%d %d %d |%c", number, initial, value, d == count ? '\n' : ' ');
  }
#pragma omp target device(1)
  base++;
  omp_target_memcpy(omp_get_mapped_ptr(&base, 2), omp_get_mapped_ptr(&base, 1), sizeof base, 0, 0, 2, 1);
#pragma omp target update from(base) device(2)
  printf("passed %d\n", base);
}
