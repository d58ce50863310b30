// Only what the kernel uses is mapped.
// options: --profile
// stdout: 1998
#include <stdio.h>
int main(void) {
  int y[1000];
#pragma omp target data map(from: y)
#pragma omp target
  for (int i = 0; i < 1000; i++) y[i] = 2 * i;
  printf("%d\n", y[999]);
}
