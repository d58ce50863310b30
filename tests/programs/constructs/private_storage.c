// Private and firstprivate storage is the kernel's alone, and many parameters all arrive.
// stdout: 21 1 2.5
// stdout: 55
#include <stdio.h>
int main(void) {
  int table[6] = {1, 2, 3, 4, 5, 6}, scratch[6], sum = 0;
  double half = 2.5, seen = 0;
#pragma omp target firstprivate(table, half) private(scratch) map(tofrom: sum) map(from: seen)
  {
    for (int i = 0; i < 6; i++) scratch[i] = table[i], table[i] = 0;
    for (int i = 0; i < 6; i++) sum += scratch[i];
    seen = half;
  }
  printf("%d %d %g\n", sum, table[0], seen);
  int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10;
#pragma omp target map(from: sum)
  sum = a + b + c + d + e + f + g + h + i + j;
  printf("%d\n", sum);
}
