// Each block of a domain has its own cells, and the host changes one block's boundary.
// names: domain.blocks[2].cells[0]
// right: 9
#include <stdio.h>
#include <stdlib.h>
typedef struct { int size; double *cells; } Block;
typedef struct { int count; Block *blocks; } Domain;
static void enter(Domain *d) {
#pragma omp target enter data map(to: d[0:1])
#pragma omp target enter data map(to: d->blocks[0:d->count])
  for (int b = 0; b < d->count; b++) {
#pragma omp target enter data map(to: d->blocks[b].cells[0:d->blocks[b].size])
  }
}
static void leave(Domain *d) {
  for (int b = 0; b < d->count; b++) {
#pragma omp target exit data map(release: d->blocks[b].cells[0:d->blocks[b].size])
  }
#pragma omp target exit data map(release: d->blocks[0:d->count])
#pragma omp target exit data map(release: d[0:1])
}
static void set_boundary(Block *block, double value) {
  block->cells[0] = value;
}
static double total(Domain *d) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int b = 0; b < d->count; b++)
    for (int i = 0; i < d->blocks[b].size; i++) sum += d->blocks[b].cells[i]; // expect: stale-read
  return sum;
}
int main(void) {
  Domain domain = {4, calloc(4, sizeof(Block))};
  for (int b = 0; b < 4; b++) domain.blocks[b] = (Block){16, calloc(16, sizeof(double))};
  enter(&domain);
  set_boundary(&domain.blocks[2], 9);
  printf("%g\n", total(&domain));
  leave(&domain);
}
