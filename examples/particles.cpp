// Mapping a std::vector copies its three pointers, and not the elements that they lead to.
#include <cstdio>
#include <vector>

struct Particle { double position, velocity; };

int main() {
  std::vector<Particle> particles(100, {0.0, 2.0});
  int n = particles.size();

#pragma omp target teams distribute parallel for map(tofrom: particles)
  for (int i = 0; i < n; i++)
    particles[i].position += particles[i].velocity; // expect: unmapped-access

  std::printf("position = %g\n", particles.back().position);
}
