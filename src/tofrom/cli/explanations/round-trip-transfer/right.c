// The input goes one way.
// options: --profile
// stdout: 499500
#include <stdio.h>
int main(void) {
  int x[1000], sum = 0;
  for (int i = 0; i < 1000; i++) x[i] = i;
#pragma omp target map(to: x) map(tofrom: sum)
  for (int i = 0; i < 1000; i++) sum += x[i];
  printf("%d\n", sum);
}
