// The enter has its exit.
// stdout: 7
#include <stdio.h>
static int table[4] = {7, 8, 9, 10};
int main(void) {
  int first = 0;
#pragma omp target enter data map(to: table)
#pragma omp target map(from: first)
  first = table[0];
#pragma omp target exit data map(release: table)
  printf("%d\n", first);
}
