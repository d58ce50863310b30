// Loops that OpenMP cannot share out as they stand, and gangs with both workers and lanes.
// stdout: 156
// stdout: 1225 1274
// stdout: 720 720
#include <stdio.h>

enum { N = 50 };
int weights[N];
#pragma acc declare create(weights[0:N])

static int uncounted_loops(int n) {
  int count = 0, i, j;
#pragma acc parallel loop reduction(+: count)
  for (i = 0, j = 1; i < n - 1; i++) count += j;
#pragma acc parallel loop reduction(+: count)
  for (i = 1; i < n; i *= 2) count++;
#pragma acc parallel loop reduction(+: count)
  for (i = 0; i < n && i < N; i++) count++;
  return count;
}

static void row_sums(void) {
  int sums[N];
  for (int i = 0; i < N; i++) sums[i] = weights[i] = i;
#pragma acc update device(weights[0:N])
#pragma acc parallel loop gang
  for (int i = 0; i < N; i++) {
#pragma acc loop vector reduction(+: sums[i])
    for (int j = 0; j < N; j++) sums[i] += weights[j];
  }
  printf("%d %d\n", sums[0], sums[N - 1]);
}

static int three_levels(int on_device) {
  int total = 0, row, pair[2];
#pragma acc parallel loop gang reduction(+: total) if(on_device)
  for (int i = 0; i < 6; i++) {
#pragma acc loop worker private(pair) reduction(+: total)
    for (int j = 0; j < 6; j++) {
      row = 0, pair[0] = 2;
#pragma acc loop vector reduction(+: row)
      for (int k = 0; k < 10; k++) row += pair[0];
      total += row;
    }
  }
  return total;
}

int main(void) {
  printf("%d\n", uncounted_loops(100));
  row_sums();
  printf("%d %d\n", three_levels(1), three_levels(0));
}
