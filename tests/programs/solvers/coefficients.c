// Declare-target coefficients that the host changes between kernels.
// stdout: 17
// stdout: 24
#include <stdio.h>
#include <stdlib.h>
double coefficient[3];
#pragma omp declare target enter(coefficient)
static double at(double x) { return coefficient[0] + x * (coefficient[1] + x * coefficient[2]); }
int main(void) {
  for (int round = 1; round <= 2; round++) {
    double y = 0;
    for (int i = 0; i < 3; i++) coefficient[i] = round + i;
#pragma omp target update to(coefficient[0:3])
#pragma omp target map(from: y)
    y = at(2);
    printf("%g\n", y);
  }
}
