// The table is entered and never exited.
// exit: 0
#include <stdio.h>
static int table[4] = {7, 8, 9, 10};
int main(void) {
  int first = 0;
#pragma omp target enter data map(to: table) // expect: mapping-leak
#pragma omp target map(from: first)
  first = table[0];
  printf("%d\n", first);
}
