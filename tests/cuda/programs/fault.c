// The kernel follows a pointer that was never mapped.
#include <stdlib.h>

int main(void) {
  int mapped[4] = {0}, *forgotten = NULL;
#pragma omp target map(mapped) // expect: kernel-crash
  forgotten[mapped[0]] = 1;
}
