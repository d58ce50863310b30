// The last iteration reads x[n], one element past the section.
#include <stdio.h>
int main(void) {
  int n = 4, x[5] = {0, 1, 4, 9, 16}, slope[4];
#pragma omp target map(to: x[0:n]) map(from: slope)
  for (int i = 0; i < n; i++)
    slope[i] = x[i + 1] - x[i]; // expect: out-of-bounds
  printf("%d\n", slope[3]);
}
