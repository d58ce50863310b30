// A parameter that is declared with a length is copied whole.
// says: reads totals[1][2]
// mended: 6
#include <stdio.h>

static void add(int n, const int steps[n], int totals[2][3]) {
#pragma acc parallel loop copyin(steps, totals)
  for (int i = 0; i < n; i++) totals[1][i] += steps[i];
}

int main(void) {
  int steps[3] = {1, 2, 6}, totals[2][3] = {0};
  add(3, steps, totals);
  printf("%d\n", totals[1][2]); // expect: stale-read
}
