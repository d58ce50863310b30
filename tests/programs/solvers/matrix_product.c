// A product of two-dimensional arrays.
// stdout: 2532
#include <stdio.h>
#include <stdlib.h>
enum { N = 6 };
static float a[N][N], b[N][N], c[N][N];
int main(void) {
  float sum = 0;
  for (int i = 0; i < N * N; i++) a[i / N][i % N] = i % 5 + 1, b[i / N][i % N] = i % 7 + 1, c[i / N][i % N] = 1;
#pragma omp target teams distribute parallel for collapse(2) map(to: a[0:N], b[0:N]) map(tofrom: c[0:N])
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) c[i][j] += a[i][k] * b[k][j];
  for (int i = 0; i < N * N; i++) sum += c[i / N][i % N];
  printf("%g\n", sum);
}
