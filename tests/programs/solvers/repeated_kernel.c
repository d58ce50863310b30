// A kernel in a loop, whose array only the next round reads.
// stdout: 48
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 8, *state = calloc(n, sizeof *state), total = 0;
  for (int round = 0; round < 3; round++) {
#pragma omp target map(tofrom: state[0:n]) map(tofrom: total)
    for (int i = 0; i < n; i++) total += ++state[i];
  }
  printf("%d\n", total);
  free(state);
}
