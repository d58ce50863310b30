// Under unified memory a race is named through the host's own containers.
#include <vector>
#pragma omp requires unified_shared_memory
int main() {
  std::vector<double> force(65);
  double *f = force.data();
#pragma omp target teams distribute parallel for
  for (int edge = 0; edge < 64; edge++) {
    f[edge] += 1;
    f[edge + 1] -= 1; // expect: data-race
  }
}
