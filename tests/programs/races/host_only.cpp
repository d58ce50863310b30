// A kernel that grows a std::map must link with checks too, although no GPU could run it.
// exit: 0
#include <cstdlib>
#include <map>
#pragma omp begin declare target
__attribute__((noinline)) double table_sum(int n) {
  volatile double table[100000]; table[n] = n; // expect: not-portable
  return table[n];
}
#pragma omp end declare target
int main() {
  double total = 0;
#pragma omp target map(from: total)
  {
    std::map<int, double> seen;
    seen[1] += 1; // expect: not-portable
    total = drand48(); // expect: not-portable
    total += table_sum(seen.size());
  }
}
