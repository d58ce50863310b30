// memcpy and a struct copy pass staleness on; only the read is reported.
#include <stdio.h>
#include <string.h>
struct pair { double x, y; };
int main(void) {
  struct pair cells[4] = {{0, 0}}, kept[4];
#pragma omp target map(to: cells)
  cells[2].y = 5;
  memcpy(kept, cells, sizeof cells);
  printf("%g\n", kept[2].x);
  printf("%g\n", kept[2].y); // expect: stale-read
}
