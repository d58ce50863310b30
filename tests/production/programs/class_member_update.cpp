// A solver object changes its coefficients between steps, with no update.
// names: solver.coefficients[0]
// right: 96
#include <cstdio>
class Solver {
public:
  explicit Solver(int n) : n(n), coefficients(new double[n]), state(new double[n]) {
    for (int i = 0; i < n; i++) coefficients[i] = 1, state[i] = 0;
#pragma omp target enter data map(to: this[0:1], coefficients[0:n], state[0:n])
  }
  ~Solver() {
#pragma omp target exit data map(delete: coefficients[0:n], state[0:n])
#pragma omp target exit data map(delete: this[0:1])
    delete[] coefficients;
    delete[] state;
  }
  void retune(double value) {
    for (int i = 0; i < n; i++) coefficients[i] = value;
  }
  void step() {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) state[i] += coefficients[i]; // expect: stale-read
  }
  double sum() {
#pragma omp target update from(state[0:n])
    double sum = 0;
    for (int i = 0; i < n; i++) sum += state[i];
    return sum;
  }

private:
  int n;
  double *coefficients, *state;
};
int main() {
  Solver solver(32);
  solver.step();
  solver.retune(2);
  solver.step();
  printf("%g\n", solver.sum());
}
