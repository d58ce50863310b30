// Every thread advances the one shared `row`. The mend is a private pointer, not another array.
// right: 1
// says: firstprivate(row)
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int *row = calloc(4096, sizeof *row);
#pragma omp target teams num_teams(2) thread_limit(8) map(tofrom: row[0:4096])
#pragma omp parallel
  {
    row += 8 * omp_get_team_num(); // expect: data-race
    row[omp_get_thread_num()] = 1;
  }
  printf("%d\n", row[9]);
}
