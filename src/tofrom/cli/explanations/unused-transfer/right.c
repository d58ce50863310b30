// The output goes one way.
// options: --profile
// stdout: 1998
#include <stdio.h>
int main(void) {
  int y[1000] = {0};
#pragma omp target map(from: y)
  for (int i = 0; i < 1000; i++) y[i] = 2 * i;
  printf("%d\n", y[999]);
}
