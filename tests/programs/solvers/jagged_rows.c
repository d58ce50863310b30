// Rows of different lengths behind an array of pointers.
// stdout: 30
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 3, **rows = malloc(n * sizeof *rows), sum = 0;
  for (int r = 0; r < n; r++) rows[r] = calloc(r + 2, sizeof **rows);
#pragma omp target enter data map(to: rows[0:n])
  for (int r = 0; r < n; r++) {
#pragma omp target enter data map(to: rows[r][0:r + 2])
  }
#pragma omp target
  for (int r = 0; r < n; r++)
    for (int i = 0; i < r + 2; i++) rows[r][i] += r + i + 1;
  for (int r = 0; r < n; r++) {
#pragma omp target exit data map(from: rows[r][0:r + 2])
    for (int i = 0; i < r + 2; i++) sum += rows[r][i];
  }
#pragma omp target exit data map(release: rows[0:n])
  printf("%d\n", sum);
}
