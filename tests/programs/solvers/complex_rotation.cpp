// Complex numbers, which compilers pass and copy as pairs.
// stdout: -12 9
#include <complex>
#include <cstdio>
int main() {
  std::complex<double> points[3] = {{1, 2}, {3, 4}, {5, 6}}, *z = points;
#pragma omp target map(tofrom: z[0:3])
  for (int i = 0; i < 3; i++) z[i] = {-z[i].imag(), z[i].real()};
  std::complex<double> sum = z[0] + z[1] + z[2];
  std::printf("%g %g\n", sum.real(), sum.imag());
}
