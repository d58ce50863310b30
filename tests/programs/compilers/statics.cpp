// Correct: statics of a file and of a function that are declare target, and a constant table.
// stdout: 4
// stdout: 9
// stdout: 7
#include <cstdio>

#pragma omp begin declare target
static int level = 1;
#pragma omp end declare target

int with_declared_local() {
  static int pair[2] = {1, 2};
#pragma omp declare target enter(pair)
  pair[0] = 7;
#pragma omp target map(always, to: pair[0:1]) map(always, from: pair[1:1])
  pair[1] += pair[0];
  return pair[1];
}

int with_table() {
  static const int table[3] = {1, 2, 3};
  static int plain;
  int sum;
  plain = 5;
#pragma omp target map(from: sum)
  sum = plain + table[plain - 4];
  return sum;
}

int main() {
  int seen;
  level = 4;
#pragma omp target map(always, to: level) map(from: seen)
  seen = level;
  std::printf("%d\n%d\n%d\n", seen, with_declared_local(), with_table());
}
