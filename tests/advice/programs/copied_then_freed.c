// The stale values are read from a copy, after the array itself was freed.
// says: use map(tofrom: work[0:n])
// right: 7
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
__attribute__((noinline)) static void solve(int *result, int n) {
  int *work = calloc(n, sizeof *work);
#pragma omp target map(to: work[0:n])
  for (int i = 0; i < n; i++) work[i] = i;
  memcpy(result, work, n * sizeof *work);
  free(work);
}
int main(int argc, char **argv) {
  int result[64];
  solve(result, 64 * argc);
  printf("%d\n", result[7]); // expect: stale-read
}
