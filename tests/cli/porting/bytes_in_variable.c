// The size of the allocation is kept in a variable, in bytes. The column comes from a table.
// args: 4 6
// again: 5 9
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int h = atoi(argv[1]), w = atoi(argv[2]), cells = h * w, total = 0;
  size_t bytes = cells * sizeof(int);
  int *image = malloc(bytes), *pick = malloc(h * sizeof(int));
  for (int i = 0; i < cells; i++) image[i] = i;
  for (int y = 0; y < h; y++) pick[y] = y % w;
#pragma omp target teams distribute parallel for reduction(+: total) map(to: pick[0:h])
  for (int y = 0; y < h; y++) total += image[y * w + pick[y]];
  printf("%d\n", total);
}
