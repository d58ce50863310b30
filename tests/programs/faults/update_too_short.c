// One byte is left out of the update, and a copy back overwrites what the host has written.
#include <stdio.h>
int main(void) {
  char text[9] = "aaaaaaaa";
  int level[2] = {1, 1};
#pragma omp target data map(to: text) map(tofrom: level)
  {
#pragma omp target
    for (int i = 0; i < 8; i++) text[i] = 'b';
#pragma omp target update from(text[0:7])
    putchar(text[6]);
    putchar(text[7]); // expect: stale-read
    level[1] = 2;
  }
  printf("%d\n", level[0]);
  printf("%d\n", level[1]); // expect: stale-read
}
