// A convergence test keeps a maximum with no reduction.
// names: largest
// right: 99
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>
double largest_change(const double *now, const double *before, int n) {
  double largest = 0;
#pragma omp target teams distribute parallel for map(to: now[0:n], before[0:n])
  for (int i = 0; i < n; i++) largest = std::fmax(largest, std::fabs(now[i] - before[i])); // expect: data-race
  return largest;
}
int main() {
  std::vector<double> now(100), before(100);
  for (int i = 0; i < 100; i++) now[i] = i;
  printf("%g\n", largest_change(now.data(), before.data(), 100));
}
