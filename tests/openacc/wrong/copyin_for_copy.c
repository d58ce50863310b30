// says: copy(a[0:n])
// mended: 2
#include <stdio.h>

int main(void) {
  int n = 4, storage[4] = {1, 1, 1, 1}, *a = storage;
#pragma acc parallel loop copyin(a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 2;
  printf("%d\n", a[1]); // expect: stale-read
}
