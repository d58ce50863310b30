// Each iteration hands the start of its 4 outputs to a function. The section is 4 * n long.
// args: 5
// again: 8
#include <stdio.h>
#include <stdlib.h>
static void corners(int *out) {
  for (int c = 0; c < 4; c++) out[c] = c;
}
int main(int argc, char **argv) {
  int n = atoi(argv[1]), sum = 0;
  int *nodes = calloc(4 * n, sizeof(int));
#pragma omp target teams distribute parallel for
  for (int cell = 0; cell < n; cell++) corners(&nodes[cell * 4]);
  for (int i = 0; i < 4 * n; i++) sum += nodes[i];
  printf("%d\n", sum);
}
