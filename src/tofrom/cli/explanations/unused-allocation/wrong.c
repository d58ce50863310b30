// No kernel uses the spare array.
// options: --profile
// exit: 0
#include <stdio.h>
int main(void) {
  int y[1000], spare[1000];
#pragma omp target data map(from: y) map(alloc: spare) // expect: unused-allocation
#pragma omp target
  for (int i = 0; i < 1000; i++) y[i] = 2 * i;
  printf("%d\n", y[999]);
}
