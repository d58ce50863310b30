// says: private(pair)
// mended: 198
#include <stdio.h>

int main(void) {
  int pair[1], out[100];
#pragma acc parallel loop worker copyout(out)
  for (int i = 0; i < 100; i++) {
    pair[0] = i; // expect: data-race
    out[i] = 2 * pair[0];
  }
  printf("%d\n", out[99]);
}
