// Two globals trade places, macros hide a loop and an access, and the host reads a flag each turn.
// args: 50
// again: 90
#include <stdio.h>
#include <stdlib.h>
#define FOR_INNER(i) for (int i = 1; i < n - 1; i++)
#define OLD(i) old[i]
static int n;
static double *old, *next;
static void allocate(void) {
  old = calloc(n, sizeof(double));
  next = calloc(n, sizeof(double));
}
static void sweep(int *moved) {
#pragma omp target teams distribute parallel for
  FOR_INNER(i) {
    next[i] = OLD(i - 1);
    if (i == n - 2) moved[0] = next[i] > 0;
  }
}
int main(int argc, char **argv) {
  n = atoi(argv[1]);
  allocate();
  int *arrived = calloc(1, sizeof(int)), turns = 0;
  OLD(0) = next[0] = 1;
  while (!arrived[0]) {
    sweep(arrived);
    double *spare = old;
    old = next;
    next = spare;
    if (++turns == 60) OLD(0) = next[0] = 5;
  }
  printf("%d %g\n", turns, OLD(3));
}
