// An array of structs, moved on the device and copied as structs on the host.
// stdout: 9 5
#include <stdio.h>
#include <stdlib.h>
struct particle { double x, v; char alive; };
int main(void) {
  int n = 5;
  struct particle *p = calloc(n, sizeof *p);
  for (int i = 0; i < n; i++) p[i] = (struct particle){i, 1 + i, 1};
#pragma omp target teams distribute parallel for map(tofrom: p[0:n])
  for (int i = 0; i < n; i++) {
    struct particle moved = p[i];
    moved.x += moved.v;
    p[i] = moved;
  }
  struct particle last = p[n - 1];
  printf("%g %g\n", last.x, last.v);
  free(p);
}
