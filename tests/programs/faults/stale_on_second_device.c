// The first device's result comes home, but never reaches the second.
// options: --devices=2
#include <stdio.h>
int main(void) {
  int x[2] = {1, 1}, seen;
#pragma omp target data map(to: x) device(1)
  {
#pragma omp target map(tofrom: x) device(0)
    x[0] = 2;
#pragma omp target map(from: seen) device(1)
    seen = x[0]; // expect: stale-read
  }
  printf("%d\n", seen);
}
