// A detached task holds back its dependants, but not the thread that made it.
// env: OMP_CANCELLATION=true
// stdout: 123 6765 1
#include <omp.h>
#include <stdio.h>
#pragma omp begin declare target
static int fibonacci(int n) {
  if (n < 2) return n;
  int a, b;
#pragma omp task shared(a) if(n % 3)
  a = fibonacci(n - 1);
#pragma omp task shared(b) final(n < 9) untied
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}
#pragma omp end declare target

int main(void) {
  int digits = 0, number = 0, begun = 0;
#pragma omp target parallel num_threads(3) map(digits, number, begun)
#pragma omp single
  {
    omp_event_handle_t event;
    int first = 0;
#pragma omp task detach(event) depend(out: digits) shared(digits)
    digits = 2;
#pragma omp task depend(inout: digits) shared(digits, first)
    digits = 100 * first + 10 * digits + 3;
    first = 1;
    omp_fulfill_event(event);
#pragma omp taskwait
    number = fibonacci(20);
#pragma omp taskgroup
    for (int i = 0; i < 50; i++) {
#pragma omp task shared(begun)
      {
#pragma omp atomic
        begun++;
#pragma omp cancel taskgroup
      }
    }
  }
  printf("%d %d %d\n", digits, number, begun < 50);
}
