// The kernel adds to counts, but `from` never copies them in.
#include <stdio.h>
int main(void) {
  int counts[4] = {1, 2, 3, 4};
#pragma omp target map(from: counts)
  for (int i = 0; i < 4; i++)
    counts[i] += 1; // expect: uninitialized-read
  printf("%d\n", counts[3]);
}
