// Each gang runs all of a `vector` loop whose sum it goes on to use. Compilers take `-` for `+`.
// stdout: 45 45 -45
#include <stdio.h>

int main(void) {
  int totals[4], sum, owed = 0;
#pragma acc parallel num_gangs(4) private(sum)
  {
    sum = 0;
#pragma acc loop vector reduction(+ : sum)
    for (int i = 0; i < 10; i++) sum += i;
#pragma acc loop gang
    for (int i = 0; i < 4; i++) totals[i] = sum;
  }
#pragma acc parallel loop reduction(- : owed)
  for (int i = 0; i < 10; i++) owed -= i;
  printf("%d %d %d\n", totals[0], totals[3], owed);
}
