// `tofrom` copies the starting values in.
// stdout: 5
#include <stdio.h>
int main(void) {
  int counts[4] = {1, 2, 3, 4};
#pragma omp target map(tofrom: counts)
  for (int i = 0; i < 4; i++)
    counts[i] += 1;
  printf("%d\n", counts[3]);
}
