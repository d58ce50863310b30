// The kernel reads through a local copy of a member. The member has its length beside it.
// args: 6
// again: 10
#include <stdio.h>
#include <stdlib.h>
typedef struct { int *values, length; } Table;
static Table make(int n) {
  Table t = {0, n};
  t.values = malloc(t.length * sizeof(int));
  for (int i = 0; i < n; i++) t.values[i] = i;
  return t;
}
int main(int argc, char **argv) {
  Table t = make(atoi(argv[1]));
  const int *values = t.values;
  int n = t.length, sum = 0;
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < n; i++) sum += values[7 * i % n];
  printf("%d\n", sum);
}
