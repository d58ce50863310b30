// A sparse product maps the matrix's struct and its vectors, but none of its three arrays.
// names: A.row_start
// then by hand: A.value
#include <cstdio>
struct Csr { int rows, entries; int *row_start, *column; double *value; };
void multiply(const Csr &A, const double *x, double *y) {
#pragma omp target teams distribute parallel for map(to: A, x[0:A.rows]) map(from: y[0:A.rows])
  for (int r = 0; r < A.rows; r++) {
    double sum = 0;
    for (int k = A.row_start[r]; k < A.row_start[r + 1]; k++) // expect: unmapped-access
      sum += A.value[k] * x[A.column[k]];
    y[r] = sum;
  }
}
int main() {
  const int n = 6;
  Csr A{n, n, new int[n + 1], new int[n], new double[n]};
  double x[n], y[n], sum = 0;
  for (int i = 0; i < n; i++) A.row_start[i] = A.column[i] = i, A.value[i] = 2, x[i] = 1;
  A.row_start[n] = n;
  multiply(A, x, y);
  for (int i = 0; i < n; i++) sum += y[i];
  printf("%g\n", sum);
}
