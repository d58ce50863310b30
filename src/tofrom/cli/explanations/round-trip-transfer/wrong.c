// The kernel only reads x, but x is copied back.
// options: --profile
// exit: 0
#include <stdio.h>
int main(void) {
  int x[1000], sum = 0;
  for (int i = 0; i < 1000; i++) x[i] = i;
#pragma omp target map(tofrom: x, sum) // expect: round-trip-transfer
  for (int i = 0; i < 1000; i++) sum += x[i];
  printf("%d\n", sum);
}
