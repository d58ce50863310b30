// Each team's own sum needs a reduction on the inner loop, and none on the teams.
// says: at line 11, add reduction(+: sum)
// right: 2016 14304
// flags: -O0
#include <stdio.h>
int main(void) {
  int rows[4];
#pragma omp target teams distribute map(from: rows)
  for (int row = 0; row < 4; row++) {
    int sum = 0;
#pragma omp parallel for
    for (int i = 0; i < 64; i++) sum += 64 * row + i; // expect: data-race
    rows[row] = sum;
  }
  printf("%d %d\n", rows[0], rows[3]);
}
