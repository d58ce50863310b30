// Fields in std::vector are mapped through local pointers, and one is never fetched.
// names: mesh.energy[0]
// right: 64 128
#include <cstdio>
#include <vector>
struct Mesh {
  std::vector<double> density, energy;
  explicit Mesh(int n) : density(n, 1.0), energy(n, 1.0) {}
};
static void enter(std::vector<double> &field) {
  double *data = field.data();
  size_t size = field.size();
#pragma omp target enter data map(to: data[0:size])
}
static void leave(std::vector<double> &field) {
  double *data = field.data();
  size_t size = field.size();
#pragma omp target exit data map(release: data[0:size])
}
static double total(const std::vector<double> &field) {
  double sum = 0;
  for (size_t i = 0; i < field.size(); i++) sum += field[i]; // expect: stale-read
  return sum;
}
int main() {
  Mesh mesh(64);
  enter(mesh.density);
  enter(mesh.energy);
  double *energy = mesh.energy.data();
  const double *density = mesh.density.data();
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 64; i++) energy[i] += density[i];
  double mass = total(mesh.density);
  double heat = total(mesh.energy);
  printf("%g %g\n", mass, heat);
  leave(mesh.density);
  leave(mesh.energy);
}
