// Correct: a count of teams or threads, times a chunk, passes the range of the loop's counter.
// stdout: 0 0 0 0
// stdout: 4999950000
#include <limits.h>
#include <stdio.h>

enum { N = 40000 };
static int hits[N];

static int wrong(int wanted) {
  int count = 0;
  for (int i = 0; i < N; i++) count += hits[i] != wanted;
  return count;
}

int main(void) {
#pragma omp target teams distribute parallel for num_teams(66000) thread_limit(1) \
    dist_schedule(static, 32768) map(hits)
  for (int i = 0; i < N; i++) hits[i]++;
  printf("%d ", wrong(1));
#pragma omp target parallel for num_threads(128) schedule(static, 1 << 26) map(hits)
  for (unsigned i = 0; i < N; i++) hits[i]++;
  printf("%d ", wrong(2));
#pragma omp target teams distribute num_teams(3) dist_schedule(static, INT_MAX - 5) map(hits)
  for (int i = 0; i < N; i++) hits[i]++;
  printf("%d ", wrong(3));
#pragma omp target parallel for num_threads(64) schedule(dynamic, 1l << 60) map(hits)
  for (long i = 0; i < N; i++) hits[i]++;
  printf("%d\n", wrong(4));

  long sum = 0;
#pragma omp target teams distribute parallel for num_teams(7) reduction(+: sum)
  for (int i = 0; i < 100000; i++) sum += i;
  printf("%ld\n", sum);
}
