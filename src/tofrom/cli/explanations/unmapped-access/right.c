// The pointee is mapped too.
// stdout: 10
#include <stdio.h>
struct row { int n, *cells; };
int main(void) {
  int cells[4] = {1, 2, 3, 4}, sum = 0;
  struct row r = {4, cells};
#pragma omp target map(to: r, r.cells[0:r.n]) map(tofrom: sum)
  for (int i = 0; i < r.n; i++)
    sum += r.cells[i];
  printf("%d\n", sum);
}
