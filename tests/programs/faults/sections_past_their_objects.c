// One element too many of a global, a stack array and a heap block, and one too early.
#include <stdlib.h>
static double global[8], neighbour[8];
int main(int argc, char **argv) {
  int n = 7 + argc;
  double local[8] = {0}, *heap = calloc(n, sizeof *heap), *g = global, *l = local;
#pragma omp target map(tofrom: g[0:n + 1]) // expect: map-overflow
  g[0] = neighbour[0];
#pragma omp target map(tofrom: l[0:n + 1]) // expect: map-overflow
  l[0] = 1;
#pragma omp target map(tofrom: heap[0:n + 1]) // expect: map-overflow
  heap[0] = 1;
#pragma omp target map(tofrom: heap[-argc:n]) // expect: map-overflow
  heap[0] = 1;
  free(heap);
}
