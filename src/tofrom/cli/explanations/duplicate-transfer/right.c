// The table is sent once.
// options: --profile
// stdout: 1998000
#include <stdio.h>
int main(void) {
  int table[1000], sum = 0;
  for (int i = 0; i < 1000; i++) table[i] = i;
#pragma omp target data map(to: table)
  for (int step = 0; step < 4; step++) {
#pragma omp target map(tofrom: sum)
    for (int i = 0; i < 1000; i++) sum += table[i];
  }
  printf("%d\n", sum);
}
