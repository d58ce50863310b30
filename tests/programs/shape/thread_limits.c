// thread_limit bounds the threads on every form of `target`, and a clause gets what it asks for.
// stdout: 2 3 4 5 6 7 8 9 1024 128 1
#include <omp.h>
#include <stdio.h>
#pragma omp begin declare target
static void count(int *threads) {
#pragma omp parallel num_threads(50)
#pragma omp masked
  *threads = omp_get_num_threads();
}
#pragma omp end declare target

int main(int one, char **arguments) {
  int n[11];
#pragma omp target data map(from: n)
  {
#pragma omp target thread_limit(2)
    count(&n[0]);
#pragma omp target parallel thread_limit(2 + one) num_threads(50)
#pragma omp masked
    n[1] = omp_get_num_threads();
#pragma omp target parallel for thread_limit(4)
    for (int i = 0; i < 1; i++) n[2] = omp_get_num_threads();
#pragma omp target thread_limit(4 + one) nowait
    count(&n[3]);
#pragma omp taskwait
#pragma omp target thread_limit(6)
#pragma omp teams num_teams(1)
    count(&n[4]);
#pragma omp target teams distribute parallel for thread_limit(7) num_threads(50)
    for (int i = 0; i < 1; i++) n[5] = omp_get_num_threads();
#pragma omp target parallel for simd thread_limit(8)
    for (int i = 0; i < 1; i++) n[6] = omp_get_num_threads();
#pragma omp target parallel loop thread_limit(9)
    for (int i = 0; i < 1; i++) n[7] = omp_get_num_threads();
#pragma omp target parallel num_threads(5000)
#pragma omp masked
    n[8] = omp_get_num_threads();
#pragma omp target parallel
#pragma omp masked
    {
      n[9] = omp_get_num_threads();
      count(&n[10]);
    }
  }
  for (int i = 0; i < 11; i++) printf("%d%c", n[i], i < 10 ? ' ' : '\n');
}
