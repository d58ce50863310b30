// The scalar is mapped.
// stdout: 10
#include <stdio.h>
int main(void) {
  int v[4] = {1, 2, 3, 4}, sum = 0;
#pragma omp target map(to: v) map(tofrom: sum)
  for (int i = 0; i < 4; i++) sum += v[i];
  printf("%d\n", sum);
}
