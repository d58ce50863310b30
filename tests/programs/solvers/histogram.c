// A histogram of bytes, with atomics.
// stdout: 87 58 58 1
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 200, bins[4] = {1, 1, 1, 1};
  unsigned char *data = malloc(n);
  for (int i = 0; i < n; i++) data[i] = i * i % 7;
#pragma omp target teams distribute parallel for map(to: data[0:n]) map(tofrom: bins[0:4])
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    bins[data[i] % 4]++;
  }
  printf("%d %d %d %d\n", bins[0], bins[1], bins[2], bins[3]);
  free(data);
}
