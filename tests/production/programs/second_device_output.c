// Work on the second device is read inside a loop nest, with no update.
// options: --devices=2
// names: field[0][0]
// right: 384
#include <stdio.h>
enum { N = 8 };
int main(void) {
  double field[N][N] = {0}, sum = 0;
  int gpu = 1;
#pragma omp target data map(to: field) device(gpu)
  for (int step = 0; step < 3; step++) {
#pragma omp target teams distribute parallel for collapse(2) device(gpu)
    for (int j = 0; j < N; j++)
      for (int i = 0; i < N; i++) field[j][i] += 1;
    for (int j = 0; j < N; j++)
      for (int i = 0; i < N; i++) sum += field[j][i]; // expect: stale-read
  }
  printf("%g\n", sum);
}
