// says: update device
// mended: 5
#include <stdio.h>

int main(void) {
  int in[4] = {0}, out[4];
#pragma acc data copyin(in) copyout(out)
  {
    for (int i = 0; i < 4; i++) in[i] = 5;
#pragma acc kernels
    for (int i = 0; i < 4; i++) out[i] = in[i]; // expect: stale-read
  }
  printf("%d\n", out[3]);
}
