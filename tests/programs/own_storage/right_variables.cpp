// Undefined bytes are copied, or set by code without checks, or set on every path that reads them.
// stdout: 5138
// flags: -lm
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <omp.h>
enum { N = 64 };
struct Padded { char tag; double value, unused; };
struct Bits { unsigned low : 3, high : 5; };
#pragma omp declare target
__attribute__((noinline)) static double value_of(Padded item) { return item.value; }
__attribute__((noinline)) static Padded make(double value) {
  Padded item;
  item.value = value;
  return item;
}
#pragma omp end declare target

int main(int argc, char **) {
  double out[N] = {}, last, unused;
  Padded items[N];
#pragma omp target teams distribute parallel for map(out) map(from: items) private(unused)
  for (int i = 0; i < N; i++) {
    double behind, current, ahead = 1; // the first turns only move undefined values along
    for (int k = 0; k < 3 * argc; k++) behind = current, current = ahead;
    double sometimes;
    if (i % 2) sometimes = 1;
    if (i % 4 == 1) out[i] += sometimes;
    int exponent;
    std::frexp(8.0 * argc, &exponent);
    Padded item = make(1), other;
    other = item;
    items[i] = other;
    Bits bits;
    bits.low = 1;
    std::array<double, 3> three;
    three.fill(1);
    char name[8];
    std::strcpy(name, "ab");
    std::complex<double> z(3, 4);
    out[i] += behind + exponent + value_of(other) + bits.low + three[i % 3] + std::strlen(name) + std::abs(z);
  }

#pragma omp target teams num_teams(1) map(out)
  {
    double never_set, parts[4] = {}, tile[N];
#pragma omp parallel for lastprivate(last) firstprivate(never_set, tile) reduction(+: parts[1:2])
    for (int i = 0; i < N; i++) {
      if (i == 0) last = 1;
      never_set = tile[i] = 1;
      parts[1 + i % 2] += never_set * tile[i];
    }
    out[0] += parts[1] + parts[2];
  }

#pragma omp target teams distribute parallel for map(out)
  for (int i = 0; i < N; i++) {
    double *block = (double *)std::malloc(sizeof *block);
    *block = 1;
    block = (double *)std::realloc(block, 2000 * sizeof *block);
    double *zeros = (double *)omp_calloc(4, sizeof *zeros, omp_default_mem_alloc), *one = new double(1);
    for (int length = 1; length < 4; length++) {
      double row[length];
      for (int k = 0; k < length; k++) row[k] = i / 3;
      out[i] += row[length - 1] * 2;
    }
    out[i] += *block + zeros[3] + *one;
    std::free(block);
    omp_free(zeros, omp_default_mem_alloc);
    delete one;
  }
  double sum = 0;
  for (int i = 0; i < N; i++) sum += out[i] + items[i].value;
  std::printf("%g\n", sum);
}
