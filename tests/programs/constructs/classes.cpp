// Members, references, `this`, and a global whose constructor and destructor offload.
// stdout: 16 5
// stdout: released 0
#include <cstdio>
#include <omp.h>
struct Buffer {
  int n;
  double *data;
  explicit Buffer(int size) : n(size), data(new double[size]()) {
#pragma omp target enter data map(to: this[0:1], data[0:n])
  }
  ~Buffer() {
#pragma omp target exit data map(delete: data[0:n], this[0:1])
    std::printf("released %d\n", omp_target_is_present(data, 0));
    delete[] data;
    data = nullptr;
  }
  double fill_and_sum(double value) {
    double sum = 0;
#pragma omp target teams distribute parallel for reduction(+: sum)
    for (int i = 0; i < n; i++) sum += data[i] = value;
    return sum;
  }
};
struct Holder {
  long before;
  int &target;
};
Buffer global(8);
int main() {
  int cell = 4;
  Holder holder{1, cell};
#pragma omp target map(tofrom: holder.target)
  holder.target++;
  std::printf("%g %d\n", global.fill_and_sum(2), cell);
}
