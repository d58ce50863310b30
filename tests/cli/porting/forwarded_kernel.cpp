// A timing helper gets the function that launches the kernel, and then its arguments.
// args: 300
// again: 900
#include <cstdio>
#include <cstdlib>
static void scale(float *values, int n) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) values[i * 7 % n] *= 2;
}
template <class Work, class... Arguments> void repeated(int times, Work work, Arguments... given) {
  while (times--) work(given...);
}
int main(int argc, char **argv) {
  int n = std::atoi(argv[1]);
  float *a = new float[n];
  for (int i = 0; i < n; i++) a[i] = i;
  scale(a, n);
  repeated(3, scale, a, n);
  std::printf("%g\n", a[n - 1]);
}
