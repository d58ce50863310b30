// Each object is reported once for a kernel and once for the host, and hides no other's race.
enum { N = 4096 };
static int a[N], b[N], c[N];

int main(void) {
  int sum = 0;
#pragma omp target data map(tofrom: a, b, c)
  for (int step = 0; step < 3; step++) {
#pragma omp target teams distribute parallel for nowait
    for (int i = 0; i < N; i += 2) a[i] = b[i] = step;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++) {
      c[i] = a[i]; // expect: data-race
      c[i] += a[N - 1 - i];
      c[i] += b[i]; // expect: data-race
    }
#pragma omp taskwait
#pragma omp target update from(a, b) nowait
    for (int i = 0; i < N; i++) sum += a[i]; // expect: data-race
    sum += a[2];
    sum += b[2]; // expect: data-race
#pragma omp taskwait
  }
  return sum == 0;
}
