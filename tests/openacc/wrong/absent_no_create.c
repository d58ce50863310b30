// says: `no_create` leaves it on the host
// mended: 3
#include <stdio.h>

int main(void) {
  int a[4] = {3}, b[4];
#pragma acc parallel loop no_create(a) copyout(b)
  for (int i = 0; i < 4; i++) b[i] = a[i]; // expect: unmapped-access
  printf("%d\n", b[0]);
}
