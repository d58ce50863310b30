// A table of pointers to rows, which a loop allocates.
// args: 4
// again: 9
#include <stdio.h>
#include <stdlib.h>
static void relax(double **grid, int rows, int width) {
#pragma omp target teams distribute parallel for
  for (int r = 0; r < rows; r++)
    for (int c = 1; c < width; c++) grid[r][c] += grid[r][c - 1];
}
int main(int argc, char **argv) {
  int rows = atoi(argv[1]), width = 3 * rows, r;
  double **grid = malloc(rows * sizeof(double *));
  for (r = 0; r < rows; r++) {
    grid[r] = malloc(width * sizeof(double));
    for (int c = 0; c < width; c++) grid[r][c] = r;
  }
  for (int step = 0; step < 3; step++) relax(grid, rows, width);
  printf("%.0f\n", grid[rows - 1][width - 1]);
  for (r = 0; r < rows; r++) free(grid[r]);
  free(grid);
}
