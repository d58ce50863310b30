// A worker thread of a kernel recurses without end.
#include <omp.h>
static int deeper(volatile int *above) { volatile int here[64] = {*above}; return deeper(here) + here[1]; } // expect: kernel-crash
int main(void) {
#pragma omp target parallel num_threads(2)
  if (omp_get_thread_num() == 1) deeper(&(volatile int){0});
}
