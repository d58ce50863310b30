// Eight host threads map, update and launch on shared and private data, with and without nowait.
// stdout: 0 wrong, 400 in all
#include <stdio.h>
int main(void) {
  int shared[8] = {0}, table[64], wrong = 0, total = 0;
  for (int i = 0; i < 64; i++) table[i] = i;
#pragma omp target data map(tofrom: shared)
#pragma omp parallel for num_threads(8) reduction(+: wrong)
  for (int t = 0; t < 8; t++)
    for (int round = 0; round < 50; round++) {
      int own[64];
#pragma omp target enter data map(alloc: own) map(to: table)
      if (round % 2) {
#pragma omp target teams distribute parallel for nowait
        for (int i = 0; i < 64; i++) own[i] = table[i] + round;
#pragma omp taskwait
      } else {
#pragma omp target
        for (int i = 0; i < 64; i++) own[i] = table[i] + round;
      }
#pragma omp target
      shared[t]++;
#pragma omp target update from(own, shared[t:1])
#pragma omp target exit data map(release: own, table)
      wrong += own[63] != 63 + round || shared[t] != round + 1;
    }
  for (int t = 0; t < 8; t++) total += shared[t];
  printf("%d wrong, %d in all\n", wrong, total);
}
