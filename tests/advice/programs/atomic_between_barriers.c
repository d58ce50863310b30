// Barriers part the team's sum from its other uses, so only the update must be atomic.
// says: before line 15, add `#pragma omp atomic`
// right: 496
#include <omp.h>
#include <stdio.h>
int main(void) {
  int total = 0;
#pragma omp target teams num_teams(1) thread_limit(32) map(from: total)
  {
    int partial;
#pragma omp parallel
    {
      if (omp_get_thread_num() == 0) partial = 0;
#pragma omp barrier
      partial += omp_get_thread_num(); // expect: data-race
#pragma omp barrier
      if (omp_get_thread_num() == 0) total = partial;
    }
  }
  printf("%d\n", total);
}
