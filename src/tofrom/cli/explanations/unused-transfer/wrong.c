// The kernel overwrites all of y, but y is copied in.
// options: --profile
// exit: 0
#include <stdio.h>
int main(void) {
  int y[1000] = {0};
#pragma omp target map(tofrom: y) // expect: unused-transfer
  for (int i = 0; i < 1000; i++) y[i] = 2 * i;
  printf("%d\n", y[999]);
}
