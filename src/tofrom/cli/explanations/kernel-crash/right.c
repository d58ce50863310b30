// The kernel allows for a count of zero.
// stdout: 0
#include <stdio.h>
int main(void) {
  int totals[2] = {12, 0}, counts[2] = {4, 0}, means[2];
#pragma omp target map(to: totals, counts) map(from: means)
  for (int i = 0; i < 2; i++)
    means[i] = counts[i] ? totals[i] / counts[i] : 0;
  printf("%d\n", means[1]);
}
