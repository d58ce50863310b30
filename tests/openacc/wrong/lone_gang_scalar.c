// says: add copy(found)
// exit: 0
#include <stdio.h>

int main(void) {
  int found = 0;
#pragma acc parallel
  { found = 5; }
  printf("%d\n", found); // expect: lost-scalar-write
}
