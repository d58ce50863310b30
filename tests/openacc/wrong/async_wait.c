// Two queues each fill an array and copy it back. The host waits for one, and reads both.
// mended: left 99.0
// mended: right 198.0
// says: wait(2)
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int n = 100;
  double *left = malloc(n * sizeof *left), *right = malloc(n * sizeof *right);

#pragma acc data create(left[0:n], right[0:n])
  {
#pragma acc parallel loop async(1)
    for (int i = 0; i < n; i++)
      left[i] = i;
#pragma acc update self(left[0:n]) async(1)

#pragma acc parallel loop async(2)
    for (int i = 0; i < n; i++)
      right[i] = 2 * i;
#pragma acc update self(right[0:n]) async(2)

#pragma acc wait(1)
    printf("left %.1f\n", left[n - 1]);
    printf("right %.1f\n", right[n - 1]); // expect: data-race
#pragma acc wait
  }
  free(left);
  free(right);
  return 0;
}
