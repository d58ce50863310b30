// A lambda's captures follow their variables to the device, whether it is private or mapped.
// stdout: 45 10
// stdout: 7 7
#include <cstdio>
template <class Body> void for_each(int n, Body body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) body(i);
}
inline void run() { // inline, or Clang 22 numbers the lambdas differently on each side
  int values[10] = {}, *p = values, scale = 1, total = 0;
#pragma omp target data map(tofrom: values)
  for_each(10, [=](int i) { p[i] = scale * i; });
  for (int v : values) total += v;
  std::printf("%d %d\n", total, values[9] + 1);

  int count = 3;
  auto bump = [&count](int by) { return count += by; };
  int result = 0;
#pragma omp target map(tofrom: count, result)
  result = bump(4);
  std::printf("%d %d\n", count, result);
}
int main() { run(); }
