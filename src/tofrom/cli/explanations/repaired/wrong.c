// exit: 0
#include <stdio.h>

int main(void) {
  int last = -1;
#pragma omp target parallel for lastprivate(last) // expect: repaired
  for (int i = 0; i < 100; i++) last = 2 * i;
  printf("%d\n", last);
}
