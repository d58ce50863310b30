// A thread's own copy would still add up the offsets of its iterations.
// no edit: the statement itself must change
// says: leave row unchanged
int main(void) {
  static int cells[4096];
  int *row = cells;
#pragma omp target map(row[0:4096])
#pragma omp parallel for
  for (int i = 0; i < 8; i++) {
    row += i; // expect: data-race
    row[0] = i;
  }
}
