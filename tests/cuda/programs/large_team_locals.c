// Correct: each of many teams has an array that only just fits its shared memory, or is too large.
// stdout: 1689600 2700000
#include <stdio.h>
enum { ROWS = 300, FITTING = 5632, LARGER = 9000 };

#define ADD_UP(WIDTH, total)                                                                       \
  _Pragma("omp target teams distribute thread_limit(32) map(from : sums)")                         \
  for (int row = 0; row < ROWS; row++) {                                                           \
    double tile[WIDTH];                                                                            \
    _Pragma("omp parallel for") for (int i = WIDTH - 32; i < WIDTH; i++) tile[i] = i + 1;          \
    sums[row] = tile[WIDTH - 1];                                                                   \
  }                                                                                                \
  for (int row = 0; row < ROWS; row++) total += sums[row]

int main(void) {
  static double sums[ROWS];
  double fitting = 0, larger = 0;
  ADD_UP(FITTING, fitting);
  ADD_UP(LARGER, larger);
  printf("%.0f %.0f\n", fitting, larger);
}
