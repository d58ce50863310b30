// The struct is mapped, but not the array that its pointer leads to.
#include <stdio.h>
struct row { int n, *cells; };
int main(void) {
  int cells[4] = {1, 2, 3, 4}, sum = 0;
  struct row r = {4, cells};
#pragma omp target map(to: r) map(tofrom: sum)
  for (int i = 0; i < r.n; i++)
    sum += r.cells[i]; // expect: unmapped-access
  printf("%d\n", sum);
}
