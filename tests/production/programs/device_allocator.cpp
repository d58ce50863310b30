// An allocator maps every container. The host changes one, and a kernel reads the old value.
// names: weights[3]
// right: 47
#include <cstdio>
#include <cstdlib>
#include <vector>
template <class T> struct Mapped {
  using value_type = T;
  Mapped() = default;
  template <class U> Mapped(const Mapped<U> &) {}
  T *allocate(size_t n) {
    T *p = static_cast<T *>(calloc(n, sizeof(T)));
#pragma omp target enter data map(to: p[0:n])
    return p;
  }
  void deallocate(T *p, size_t n) {
#pragma omp target exit data map(delete: p[0:n])
    free(p);
  }
  bool operator==(const Mapped &) const { return true; }
};
int main() {
  std::vector<int, Mapped<int>> counts(8), weights(8);
  weights[3] = 47;
  const int *w = weights.data(), *c = counts.data();
  int n = 8, sum = 0;
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < n; i++) sum += w[i] + c[i]; // expect: stale-read
  printf("%d\n", sum);
}
