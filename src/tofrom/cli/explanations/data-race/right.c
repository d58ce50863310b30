// stdout: 250
#include <stdio.h>

int main(void) {
  int bins[4] = {0};
#pragma omp target teams distribute parallel for map(tofrom: bins)
  for (int i = 0; i < 1000; i++) {
#pragma omp atomic
    bins[i % 4]++;
  }
  printf("%d\n", bins[0]);
}
