// The kernel runs ten past g and into `other`, which then sums to 10.
#include <stdio.h>
#pragma omp declare target
double g[100], other[100];
#pragma omp end declare target
int main(int argc, char **argv) {
  int n = 109 + argc;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) g[i] = 1; // expect: out-of-bounds
  double s = 0;
#pragma omp target map(tofrom: s)
  for (int i = 0; i < 100; i++) s += other[i];
  printf("%g\n", s);
}
