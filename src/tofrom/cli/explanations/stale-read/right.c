// `tofrom` copies the result back.
// stdout: 8
#include <stdio.h>
int main(void) {
  int y[4] = {1, 2, 3, 4};
#pragma omp target map(tofrom: y)
  for (int i = 0; i < 4; i++)
    y[i] *= 2;
  printf("%d\n", y[3]);
}
