// Levels of loops, private copies, reductions, routines and globals.
// stdout: rows 4950 5850 total 54000
// stdout: gangs 4 scratch 12 histogram 25 25
// stdout: kernels 14 198 routine 300
#include <stdio.h>
#include <stdlib.h>

static int scale = 1;
#pragma acc declare copyin(scale)

#pragma acc routine vector
static void fill(int *row, int n) {
  int value;
#pragma acc loop vector
  for (int i = 0; i < n; i++) {
    value = scale * 100;
    row[i] = value;
  }
}

int main(void) {
  int i, j, t, sums[10], row_sum, total = 0, gangs = 0, out[100], bins[4] = {0}, counts[4] = {0};
#pragma acc parallel loop gang reduction(+: total) copyout(sums)
  for (i = 0; i < 10; i++) {
    row_sum = 0;
#pragma acc loop vector reduction(+: row_sum)
    for (j = 0; j < 100; j++) {
      t = i + j;
      row_sum += t;
    }
    sums[i] = row_sum;
    total += row_sum;
  }
  printf("rows %d %d total %d\n", sums[0], sums[9], total);

#pragma acc parallel num_gangs(4) reduction(+: gangs)
  gangs++;
  int *scratch = calloc(3, sizeof *scratch);
  scratch[2] = 10;
#pragma acc parallel firstprivate(scratch[0:3]) copyout(out)
  {
#pragma acc loop gang
    for (i = 0; i < 100; i++) {
      scratch[0] = i;
      out[i] = scratch[0] + scratch[2];
    }
  }
#pragma acc parallel loop reduction(+: bins[0:4])
  for (i = 0; i < 100; i++) {
    bins[i % 4]++;
#pragma acc atomic
    counts[i % 4]++;
  }
  printf("gangs %d scratch %d histogram %d %d\n", gangs, out[2], bins[1], counts[3]);

  int factor = 1, last = 0;
#pragma acc kernels
  {
    factor = factor + 1;
#pragma acc loop independent
    for (i = 0; i < 100; i++) out[i] = factor * i;
    for (i = 1; i < 8; i++) last = out[i];
  }
  printf("kernels %d %d", last, out[99]);

  scale = 3;
#pragma acc update device(scale)
#pragma acc parallel loop gang
  for (i = 0; i < 10; i++) fill(out + 10 * i, 10);
  printf(" routine %d\n", out[57]);
  free(scratch);
}
