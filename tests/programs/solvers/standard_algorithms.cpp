// A vector that the standard library fills, copies and sums.
// stdout: 22140
#include <cstdio>
#include <numeric>
#include <vector>
int main() {
  std::vector<long> values(40);
  std::iota(values.begin(), values.end(), 1);
  long *data = values.data();
  int n = values.size();
#pragma omp target teams distribute parallel for map(tofrom: data[0:n])
  for (int i = 0; i < n; i++) data[i] *= data[i];
  std::vector<long> kept = values;
  std::printf("%ld\n", std::accumulate(kept.begin(), kept.end(), 0L));
}
