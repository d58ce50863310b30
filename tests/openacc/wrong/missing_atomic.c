// says: #pragma acc atomic
// says: two gangs
// mended: 25
#include <stdio.h>

int main(void) {
  int bins[4] = {0};
#pragma acc parallel loop gang
  for (int i = 0; i < 100; i++) {
    bins[i / 25] += 1; // expect: data-race
  }
  printf("%d\n", bins[1]);
}
