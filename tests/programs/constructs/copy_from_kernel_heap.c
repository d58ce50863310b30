// The emulated device lets the host copy what a kernel allocated.
// stdout: copied 2
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  uintptr_t block;
  int copy;
#pragma omp target map(from: block)
  *(int *)(block = (uintptr_t)malloc(sizeof copy)) = 2;
  omp_target_memcpy(&copy, (void *)block, sizeof copy, 0, 0, omp_get_initial_device(), 0);
  printf("copied %d\n", copy);
}
