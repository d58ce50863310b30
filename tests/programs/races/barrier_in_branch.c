// The threads past the end of the data skip the barrier.
#include <omp.h>
int main(void) {
  int cells[20];
#pragma omp target parallel map(from: cells)
  if (omp_get_thread_num() < 20) {
    cells[omp_get_thread_num()] = 1;
#pragma omp barrier // expect: kernel-crash
  }
  return cells[0] - 1;
}
