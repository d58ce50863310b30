// The threads of each team are reduced, but the teams are not. No `atomic` could cure that.
// says: add reduction(+: sum)
// right: 8128
#include <stdio.h>
int main(void) {
  int sum = 0;
#pragma omp target teams distribute map(tofrom: sum)
  for (int row = 0; row < 8; row++)
#pragma omp parallel for reduction(+: sum) // expect: data-race
    for (int i = 0; i < 16; i++) sum += 16 * row + i;
  printf("%d\n", sum);
}
