// exit: 70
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
  out = chosen->flux(3); // expect: compiler-fault
  std::printf("%d\n", out);
}
