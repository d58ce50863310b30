// A sparse matrix in a struct, copied deeply by hand.
// stdout: 201 30 504
#include <stdio.h>
#include <stdlib.h>
struct csr { int rows, *start, *column; double *value; };
int main(void) {
  int start[] = {0, 2, 3, 5}, column[] = {0, 2, 1, 0, 2};
  double value[] = {1, 2, 3, 4, 5}, xs[] = {1, 10, 100}, ys[3] = {0}, *x = xs, *y = ys;
  struct csr m = {3, start, column, value};
#pragma omp target map(to: m, m.start[0:4], m.column[0:5], m.value[0:5]) map(to: x[0:3]) map(from: y[0:3])
  for (int r = 0; r < m.rows; r++) {
    y[r] = 0;
    for (int k = m.start[r]; k < m.start[r + 1]; k++) y[r] += m.value[k] * x[m.column[k]];
  }
  printf("%g %g %g\n", y[0], y[1], y[2]);
}
