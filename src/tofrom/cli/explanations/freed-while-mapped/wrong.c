// The buffer is freed first and unmapped second.
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int first = 0, *work = calloc(4, sizeof(int));
#pragma omp target enter data map(to: work[0:4])
#pragma omp target map(from: first)
  first = work[0] + 1;
  free(work); // expect: freed-while-mapped
#pragma omp target exit data map(release: work[0:4])
  printf("%d\n", first);
}
