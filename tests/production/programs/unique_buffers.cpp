// Species own their buffers through unique_ptr. A kernel accumulates into one mapped with `from`.
// names: plasma.ions.charge[0]
// right: 48
#include <cstdio>
#include <memory>
struct Species {
  int n;
  std::unique_ptr<double[]> charge;
  explicit Species(int n) : n(n), charge(new double[n]) {
    for (int i = 0; i < n; i++) charge[i] = 1;
  }
};
struct Plasma { Species electrons{16}, ions{16}; };
void deposit(Species &species) {
  double *q = species.charge.get();
  int n = species.n;
#pragma omp target teams distribute parallel for map(from: q[0:n])
  for (int i = 0; i < n; i++) q[i] += 2; // expect: uninitialized-read
}
int main() {
  Plasma plasma;
  deposit(plasma.ions);
  double sum = 0;
  for (int i = 0; i < 16; i++) sum += plasma.ions.charge[i];
  printf("%g\n", sum);
}
