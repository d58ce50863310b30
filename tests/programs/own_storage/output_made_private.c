// The results go to private copies, so `from` brings back nothing. `tofrom` would not mend that.
// says: makes private copies of out
#include <stdio.h>
int main(void) {
  double out[100], sum = 0;
#pragma omp target map(from: out)
#pragma omp teams distribute private(out)
  for (int i = 0; i < 100; i++) out[i] = i;
  for (int i = 0; i < 100; i++) sum += out[i]; // expect: uninitialized-read
  printf("%g\n", sum);
}
