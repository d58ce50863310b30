// Two views of one array on one construct, in either order, and a pointer below its section.
// stdout: 1 2 3
// stdout: 6 between two pointers
#include <stdio.h>
int main(void) {
  int a[8] = {0}, *p = a, *q = a;
#pragma omp target map(alloc: p[0:8]) map(tofrom: q[0:8])
  p[0] = 1;
#pragma omp target map(tofrom: q[2:4]) map(to: p[0:4])
  p[5] = 2;
#pragma omp target data map(tofrom: p[6:2])
#pragma omp target
  p[7] = 3;
  printf("%d %d %d\n", a[0], a[5], a[7]);
  int *end = a + 8, sum = 0;
#pragma omp target map(to: p[0:8]) map(tofrom: sum)
  for (int *at = p; at != end; at++) sum += *at;
  printf("%d between two pointers\n", sum);
}
