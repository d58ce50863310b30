// No barrier follows the clearing, so another thread may add first.
#include <omp.h>
#include <stdio.h>
int main(void) {
  int result = 0;
#pragma omp target teams num_teams(1) thread_limit(32) map(result)
  {
    int total;
#pragma omp parallel
    {
      if (omp_get_thread_num() == 0) total = 0; // expect: data-race
#pragma omp atomic
      total += 1;
    }
    result = total;
  }
  printf("%d\n", result);
}
