// The host's pointer moves to `fine`, but the device's stays attached to `coarse`.
#include <stdio.h>
struct grid { int *cells; };
int main(void) {
  int coarse[4] = {1}, fine[4] = {2}, first = 0;
  struct grid g = {coarse};
#pragma omp target enter data map(to: g, g.cells[0:4])
  g.cells = fine; // expect: attached-pointer-modified
#pragma omp target map(from: first)
  first = g.cells[0];
#pragma omp target exit data map(release: g, coarse)
  printf("%d\n", first);
}
