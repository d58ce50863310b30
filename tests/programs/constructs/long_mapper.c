// 30,000 structs make more than 65,535 mapper components; delete reaches every pointee.
// stdout: 30000 right, 0 left
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
typedef struct { int n, *cells; } row;
#pragma omp declare mapper(row r) map(r, r.cells[0:r.n])
int main(void) {
  int count = 30000, right = 0, left = 0;
  row *rows = malloc(count * sizeof *rows);
  for (int i = 0; i < count; i++) rows[i] = (row){2, calloc(2, sizeof(int))};
#pragma omp target enter data map(to: rows[0:count])
#pragma omp target enter data map(to: rows[0:count])
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) rows[i].cells[1] = i;
#pragma omp target update from(rows[0:count])
#pragma omp target exit data map(delete: rows[0:count])
  for (int i = 0; i < count; i++) right += rows[i].cells[1] == i, left += omp_target_is_present(rows[i].cells, 0);
  printf("%d right, %d left\n", right, left);
}
