// The kernel cannot know the length, but the caller that allocates does.
// says: before line 17, add `#pragma omp target data map(to: board[0:cells])`
// right: 16
#include <stdio.h>
#include <stdlib.h>
static int count(const int *squares, int side) {
  int total = 0;
#pragma omp target teams distribute parallel for reduction(+: total)
  for (int i = 0; i < side * side; i++) total += squares[7 * i % (side * side)]; // expect: unmapped-access
  return total;
}
int main(int argc, char **argv) {
  int cells = 16 * argc;
  size_t bytes = cells * sizeof(int);
  int *board = malloc(bytes);
  for (int i = 0; i < cells; i++) board[i] = 1;
  printf("%d\n", count(board, 4));
  free(board);
}
