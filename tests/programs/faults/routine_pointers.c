// A device routine gets another device's pointer, too long a length, and the middle of a block.
// options: --devices=2
#include <omp.h>
#include <string.h>
int main(void) {
  int host = omp_get_initial_device(), values[8] = {0};
  char *block = omp_target_alloc(16, 0);
  omp_target_memcpy(block, values, 16, 0, 0, 1, host); // expect: invalid-device-pointer
  omp_target_memcpy(block, values, 32, 0, 0, 0, host); // expect: invalid-device-pointer
  omp_target_free(block + 4, 0); // expect: invalid-device-pointer
  omp_target_free(values, 0); // expect: invalid-device-pointer
  return strlen(block); // expect: device-pointer-on-host
}
