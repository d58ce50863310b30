// Each directive is decoded once, and then runs with other addresses, lengths and scalars.
// stdout: 0 wrong, 0 present
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 700 };
typedef struct { int *cells, length; } Row;

int main(void) {
  Row *rows = calloc(ROWS, sizeof *rows);
  for (int r = 0; r < ROWS; r++) rows[r] = (Row){calloc(9, sizeof(int)), r * 5 % 9};
#pragma omp target enter data map(to: rows[0:ROWS])
  for (int step = 0; step < ROWS; step++) {
    int r = step * 37 % ROWS, length = rows[r].length;
#pragma omp target enter data map(to: rows[r].cells[0:length])
  }
  for (int r = 0; r < ROWS; r++) {
    int *cells = rows[r].cells, length = rows[r].length;
#pragma omp target map(tofrom: cells[0:length])
    for (int i = 0; i < length; i++) cells[i] += r, rows[r].cells[i] += i;
  }
  int wrong = 0, present = 0;
  for (int r = ROWS - 1; r >= 0; r--) {
    int length = rows[r].length;
#pragma omp target exit data map(from: rows[r].cells[0:length])
    for (int i = 0; i < 9; i++) wrong += rows[r].cells[i] != (i < length ? r + i : 0);
    present += omp_target_is_present(rows[r].cells, 0);
  }
#pragma omp target exit data map(release: rows[0:ROWS])
  printf("%d wrong, %d present\n", wrong, present);
}
