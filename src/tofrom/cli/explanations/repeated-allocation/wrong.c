// The scratch array is allocated for each kernel.
// options: --profile
// exit: 0
#include <stdio.h>
int main(void) {
  int work[1000], sum = 0;
  for (int step = 0; step < 4; step++) {
#pragma omp target map(alloc: work) map(tofrom: sum) // expect: repeated-allocation
    {
      for (int i = 0; i < 1000; i++) work[i] = i + step;
      sum += work[999];
    }
  }
  printf("%d\n", sum);
}
