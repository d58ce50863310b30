// The kernel divides by a count that is zero.
#include <stdio.h>
int main(void) {
  int totals[2] = {12, 0}, counts[2] = {4, 0}, means[2];
#pragma omp target map(to: totals, counts) map(from: means)
  for (int i = 0; i < 2; i++)
    means[i] = totals[i] / counts[i]; // expect: kernel-crash
  printf("%d\n", means[1]);
}
