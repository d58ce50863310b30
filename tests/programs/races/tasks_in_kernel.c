// Tasks that dependences, waits and groups order, and two that nothing does.
// stdout: 610 20 4950 4950 3
#include <stdio.h>

#pragma omp declare target
static int fibonacci(int n) {
  int x, y;
  if (n < 2) return n;
#pragma omp task shared(x) final(n < 6)
  x = fibonacci(n - 1);
#pragma omp task shared(y) untied
  y = fibonacci(n - 2);
#pragma omp taskwait
  return x + y;
}
#pragma omp end declare target

int main(void) {
  int number, chain = 0, sum = 0, grouped = 0, cells[100], lost = 0;
#pragma omp target parallel map(from: number) map(tofrom: chain, sum, grouped) map(alloc: cells)
#pragma omp single
  {
    number = fibonacci(15);
    for (int i = 0; i < 20; i++) {
#pragma omp task depend(inout: chain)
      chain++;
#pragma omp task depend(in: chain)
      cells[i] = chain;
    }
#pragma omp taskwait
#pragma omp taskloop grainsize(7)
    for (int i = 0; i < 100; i++) cells[i] = i;
#pragma omp taskloop reduction(+: sum)
    for (int i = 0; i < 100; i++) sum += cells[i];
#pragma omp taskgroup task_reduction(+: grouped)
    for (int i = 0; i < 100; i++) {
#pragma omp task in_reduction(+: grouped)
      grouped += cells[i];
    }
  }
#pragma omp target parallel map(tofrom: lost)
#pragma omp single
  {
#pragma omp task
    lost += 1; // expect: data-race
#pragma omp task
    lost += 2;
  }
  printf("%d %d %d %d %d\n", number, chain, sum, grouped, lost);
}
