// The kernel writes y, but `to` never copies it back.
#include <stdio.h>
int main(void) {
  int y[4] = {1, 2, 3, 4};
#pragma omp target map(to: y)
  for (int i = 0; i < 4; i++)
    y[i] *= 2;
  printf("%d\n", y[3]); // expect: stale-read
}
