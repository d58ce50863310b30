// The old pointee is unmapped before the pointer moves, and the new one mapped after.
// stdout: 2
#include <stdio.h>
struct grid { int *cells; };
int main(void) {
  int coarse[4] = {1}, fine[4] = {2}, first = 0;
  struct grid g = {coarse};
#pragma omp target enter data map(to: g, g.cells[0:4])
#pragma omp target exit data map(release: coarse)
  g.cells = fine;
#pragma omp target map(to: g.cells[0:4]) map(from: first)
  first = g.cells[0];
#pragma omp target exit data map(release: g)
  printf("%d\n", first);
}
