// A cell that nobody wrote stays undefined when a kernel moves it into the halo.
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 8;
  double *grid = malloc(n * n * sizeof *grid), seen;
#pragma omp target data map(alloc: grid[0:n * n])
  {
#pragma omp target
    for (int j = 1; j < n - 1; j++) grid[n + j] = j;
#pragma omp target teams distribute parallel for
    for (int j = 0; j < n; j++) grid[j] = grid[n + j];
#pragma omp target map(from: seen)
    seen = grid[0] + 1; // expect: uninitialized-read
  }
  printf("%g\n", seen);
  free(grid);
}
