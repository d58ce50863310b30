// The section includes the neighbour.
// stdout: 7
#include <stdio.h>
int main(void) {
  int n = 4, x[5] = {0, 1, 4, 9, 16}, slope[4];
#pragma omp target map(to: x[0:n + 1]) map(from: slope)
  for (int i = 0; i < n; i++)
    slope[i] = x[i + 1] - x[i];
  printf("%d\n", slope[3]);
}
