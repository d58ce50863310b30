// A class that keeps its storage on the device, a template, and host OpenMP beside OpenACC.
// flags: -fopenacc -fopenmp
// stdout: 190 6 2
#include <cstdio>
#include <omp.h>
#include <vector>

class Field {
 public:
  explicit Field(int count) : count_(count), values_(new double[count]) {
#pragma acc enter data copyin(this[0:1]) create(values_[0:count])
  }
  ~Field() {
#pragma acc exit data delete(values_[0:count_], this)
    delete[] values_;
  }
  double sum() {
    double total = 0;
#pragma acc parallel loop present(this)
    for (int i = 0; i < count_; i++) values_[i] = i;
#pragma acc parallel loop reduction(+: total) present(values_[0:count_])
    for (int i = 0; i < count_; i++) total += values_[i];
    return total;
  }

 private:
  int count_;
  double *values_;
};

static void split(int number, int &half) { half = number / 2; }

template <typename T> T last_half(std::vector<T> &numbers) {
  T *data = numbers.data();
  int n = numbers.size(), half;
#pragma acc parallel loop copy(data[0:n])
  for (int i = 0; i < n; i++) {
    split(i, half);
    data[i] = half;
  }
  return numbers.back();
}

int main() {
  Field field(20);
  std::vector<long> numbers(13);
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+: threads)
  {
    int own[4];
#pragma acc parallel loop async(omp_get_thread_num()) copyout(own)
    for (int i = 0; i < 4; i++) own[i] = 1;
#pragma acc wait(omp_get_thread_num())
    threads += own[3];
  }
  std::printf("%g %ld %d\n", field.sum(), last_half(numbers), threads);
}
