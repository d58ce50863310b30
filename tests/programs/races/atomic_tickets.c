// Correct: unordered kernels meet only in atomic operations, and `interop` waits for them.
// stdout: 8
#include <omp.h>
#include <stdio.h>
int main(void) {
  int tickets[1] = {0}, order = 0;
  omp_interop_t object = omp_interop_none;
#pragma omp target enter data map(to: tickets)
  for (int i = 0; i < 8; i++) {
#pragma omp target nowait depend(in: order)
#pragma omp atomic
    tickets[0]++;
  }
#pragma omp interop init(targetsync: object) depend(out: order)
#pragma omp target exit data map(from: tickets)
  printf("%d\n", tickets[0]);
}
