#include <stdio.h>

int main(void) {
  int last = -1;
#pragma omp target parallel for lastprivate(last) map(tofrom: last)
  for (int i = 0; i < 100; i++) last = 2 * i;
  printf("%d\n", last); // stdout: 198
}
