// says: already
// mended: 7
#include <stdio.h>

int main(void) {
  int a[4] = {0}, last;
#pragma acc data copyin(a)
  for (int step = 0; step < 1; step++) {
    a[3] = 7;
#pragma acc serial copyin(a) copyout(last)
    last = a[3]; // expect: stale-read
  }
  printf("%d\n", last);
}
