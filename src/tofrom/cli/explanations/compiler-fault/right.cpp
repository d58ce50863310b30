#include <cstdio>

#pragma omp begin declare target
struct Law {
  virtual int flux(int u) const { return 4 * u; }
};
#pragma omp end declare target

int main() {
  Law law, *chosen = &law;
  int out = 0;
#pragma omp target map(to: law) map(from: out)
  out = chosen->Law::flux(3);
  std::printf("%d\n", out); // stdout: 12
}
