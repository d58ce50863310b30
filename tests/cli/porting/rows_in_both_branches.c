// Both branches write the same element of a parameter with fixed inner extents.
// args: 3
// again: 5
#include <stdio.h>
#include <stdlib.h>
#define WIDTH 8
static void fill(int rows, double grid[][WIDTH]) {
#pragma omp target teams distribute parallel for collapse(2)
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < WIDTH; c++) {
      if (r > 0 && r < rows - 1) grid[r][c] = 1;
      else grid[r][c] = 0;
    }
}
int main(int argc, char **argv) {
  int rows = atoi(argv[1]);
  double *flat = malloc(rows * WIDTH * sizeof *flat), sum = 0;
  fill(rows, (double(*)[WIDTH])flat);
  for (int i = 0; i < rows * WIDTH; i++) sum += flat[i];
  printf("%.0f\n", sum);
}
