// The update is there, but is one element short.
// says: at line 11, use a[0:n] in place of a[0:n - 1]
// right: 36
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = 8 * argc, sum = 0, *a = malloc(n * sizeof *a);
#pragma omp target data map(alloc: a[0:n])
  {
    for (int i = 0; i < n; i++) a[i] = i + 1;
#pragma omp target update to(a[0:n - 1])
#pragma omp target map(sum)
    for (int i = 0; i < n; i++) sum += a[i]; // expect: uninitialized-read
  }
  printf("%d\n", sum);
}
