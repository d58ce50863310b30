// The buffer is unmapped first and freed second.
// stdout: 1
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int first = 0, *work = calloc(4, sizeof(int));
#pragma omp target enter data map(to: work[0:4])
#pragma omp target map(from: first)
  first = work[0] + 1;
#pragma omp target exit data map(release: work[0:4])
  free(work);
  printf("%d\n", first);
}
