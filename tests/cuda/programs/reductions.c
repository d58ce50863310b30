// Reductions over whole and partial warps, few and many teams, in both kinds of kernel.
// stdout: 0 wrong sums
// stdout: 4999950000 99999 0
// stdout: 25000 25000 25000 25000
// stdout: 19900 200
#include <stdio.h>

enum { N = 100000 };

int main(void) {
  int wrong = 0;
  static const int sizes[] = {1, 2, 5, 31, 32, 33, 64, 100, 128};
  for (int t = 0; t < 9; t++) {
    int threads = sizes[t], teams = sizes[8 - t];
    long combined = 0, inner = 0, generic = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads) reduction(+: combined)
    for (int i = 0; i < 5000; i++) combined += i;
#pragma omp target parallel for num_threads(threads) reduction(+: inner)
    for (int i = 0; i < 5000; i++) inner += i;
#pragma omp target teams distribute num_teams(teams) reduction(+: generic)
    for (int row = 0; row < 50; row++) {
      long part = 0;
#pragma omp parallel for num_threads(threads) reduction(+: part)
      for (int i = 0; i < 100; i++) part += 100 * row + i;
      generic += part;
    }
    wrong += (combined != 12497500) + (inner != 12497500) + (generic != 12497500);
  }
  printf("%d wrong sums\n", wrong);

  double sum = 0;
  int most = 0;
  char all_odd = 1;
#pragma omp target teams distribute parallel for reduction(+: sum) reduction(max: most) reduction(&&: all_odd)
  for (int i = 0; i < N; i++) sum += i, most = i > most ? i : most, all_odd = all_odd && i % 2;
  printf("%.0f %d %d\n", sum, most, all_odd);

  int bins[4] = {0};
#pragma omp target teams distribute parallel for reduction(+: bins)
  for (int i = 0; i < N; i++) bins[i % 4]++;
  printf("%d %d %d %d\n", bins[0], bins[1], bins[2], bins[3]);

  int total = 0, count = 0;
#pragma omp target teams distribute reduction(+: total, count)
  for (int i = 0; i < 200; i++) total += i, count++;
  printf("%d %d\n", total, count);
}
