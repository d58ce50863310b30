// A strided update moves exactly the named elements, in one and two dimensions and in a member.
// options: --no-check
// stdout: 3 5 7 9
// stdout: 8 9 10 20 21 22
// stdout: 1 4
// stdout: 7 9 13 15
#include <stdio.h>
static void show(const int *v, int n) {
  for (int i = 0, first = 1; i < n; i++)
    if (v[i]) printf(first ? "%d" : " %d", i), first = 0;
  puts("");
}
int main(int argc, char **argv) {
  int line[12] = {0}, grid[5][6] = {{0}}, plain[5][6] = {{0}};
  struct { int pad[3], cells[8]; } box = {{0}, {0}};
#pragma omp target data map(to: line, grid, box, plain)
  {
#pragma omp target
    {
      for (int i = 0; i < 12; i++) line[i] = 1;
      for (int i = 0; i < 30; i++) grid[i / 6][i % 6] = plain[i / 6][i % 6] = 1;
      for (int i = 0; i < 8; i++) box.cells[i] = 1;
    }
#pragma omp target update from(line[3:4 * argc:2])
#pragma omp target update from(grid[1:2:2][2:3])
#pragma omp target update from(box.cells[1:2:3])
#pragma omp target update from(plain[1:2][1:2:2])
  }
  show(line, 12), show(*grid, 30), show(box.cells, 8), show(*plain, 30);
}
