// Correct: a team's array is larger than its shared memory, and one region serves two kernels.
// stdout: 40495500 90
#include <stdio.h>

#pragma omp begin declare target
static void number(long *values, int count) {
#pragma omp parallel for
  for (int i = 0; i < count; i++) values[i] = i;
}
#pragma omp end declare target

int main(void) {
  long large = 0, small = 0;
#pragma omp target map(large)
  {
    long values[9000];
    number(values, 9000);
    for (int i = 0; i < 9000; i++) large += values[i];
  }
#pragma omp target map(small)
  {
    long values[10];
    number(values, 10);
#pragma omp parallel for
    for (int i = 0; i < 10; i++) values[i] *= 2;
    for (int i = 0; i < 10; i++) small += values[i];
  }
  printf("%ld %ld\n", large, small);
}
