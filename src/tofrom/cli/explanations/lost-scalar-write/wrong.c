// No clause names sum, so the kernel adds to a private copy.
// exit: 0
#include <stdio.h>
int main(void) {
  int v[4] = {1, 2, 3, 4}, sum = 0;
#pragma omp target map(to: v)
  for (int i = 0; i < 4; i++) sum += v[i];
  printf("%d\n", sum); // expect: lost-scalar-write
}
