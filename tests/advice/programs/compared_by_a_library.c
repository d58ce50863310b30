// A library reads the stale array, so the whole of it is fetched before the call.
// says: before line 14, add `#pragma omp target update from(a[0:n])`
// right: 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
  int n = 64 * argc, *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
  b[0] = 1;
#pragma omp target data map(to: a[0:n])
  {
#pragma omp target
    a[0] = 1;
    printf("%d\n", memcmp(a, b, n * sizeof *a) != 0); // expect: stale-read
  }
}
