// Scratch that is large enough for a laptop's cores.
#include <omp.h>
int main(void) {
  double scratch[2];
#pragma omp target parallel for map(alloc: scratch)
  for (int i = 0; i < 16; i++) scratch[omp_get_thread_num()] = i; // expect: out-of-bounds
}
