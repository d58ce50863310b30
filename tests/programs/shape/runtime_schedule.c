// schedule(runtime) follows omp_set_schedule.
// stdout: 0
#include <omp.h>
#include <stdio.h>
int main(void) {
  int wrong = 0;
#pragma omp target map(tofrom: wrong)
  {
    omp_set_schedule(omp_sched_static, 10);
#pragma omp parallel for schedule(runtime) num_threads(2) reduction(+: wrong)
    for (int i = 0; i < 100; i++) wrong += omp_get_thread_num() != i / 10 % omp_get_num_threads();
  }
  printf("%d\n", wrong);
}
