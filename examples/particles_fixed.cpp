// The kernel maps and uses the elements through a plain pointer.
// stdout: position = 2
#include <cstdio>
#include <vector>

struct Particle { double position, velocity; };

int main() {
  std::vector<Particle> particles(100, {0.0, 2.0});
  int n = particles.size();
  Particle *p = particles.data();

#pragma omp target teams distribute parallel for map(tofrom: p[0:n])
  for (int i = 0; i < n; i++)
    p[i].position += p[i].velocity;

  std::printf("position = %g\n", particles.back().position);
}
