// Each kernel misuses a variable of its own.
// says: use firstprivate(scale)
// says: window[4], past the end of window
// says: grid[2][0], past the end of grid
// says: table[-1], before the start of table
// says: weights[3], past the end of weights
// says: point.y, which nobody wrote
// says: give total its first value before the reduction
// says: block after it was freed
#include <omp.h>
#include <stdlib.h>
#include <string.h>
enum { N = 64 };
#pragma omp declare target
static double table[N];
static const int weights[3] = {1, 2, 1};
__attribute__((noinline)) static void fill(double *values, int count) {
  for (int k = 0; k < count; k++) values[k] = k; // expect: out-of-bounds
}
__attribute__((noinline)) static void maybe_set(double *value, int sets) {
  if (sets) *value = 1;
}
#pragma omp end declare target

int main(int argc, char **argv) {
  double out[N], scale = 2, sum;
  int one = argc;
#pragma omp target teams distribute parallel for private(scale) map(from: out)
  for (int i = 0; i < N; i++) out[i] = i * scale; // expect: uninitialized-read

#pragma omp target teams distribute parallel for private(sum) map(from: out)
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < i; k++) sum += k; // expect: uninitialized-read
    out[i] = 0;
    if (i == N) out[i] = sum;
  }

#pragma omp target teams distribute parallel for map(from: out)
  for (int i = 0; i < N; i++) {
    double window[4];
    for (int k = 0; k < 4 + one; k++) window[k] = k; // expect: out-of-bounds
    out[i] = window[i % 4];
  }

#pragma omp target map(from: out)
  {
    double grid[2][3] = {{0}};
    out[0] = grid[2 * one][0]; // expect: out-of-bounds
  }

#pragma omp target teams distribute parallel for map(from: out)
  for (int i = 0; i < N; i++) {
    double handed_on[4];
    fill(handed_on, 2000 * one);
    out[i] = 0;
  }

#pragma omp target map(from: out)
  {
    double result;
    maybe_set(&result, one - 1);
    out[0] = 2 * result; // expect: uninitialized-read
  }

#pragma omp target teams distribute parallel for map(from: out)
  for (int i = 0; i < N; i++) out[i] = table[i - 1]; // expect: out-of-bounds

#pragma omp target teams distribute parallel for map(from: out)
  for (int i = 0; i < N; i++) out[i] = weights[i % 4]; // expect: out-of-bounds

#pragma omp target map(from: out)
  {
    struct { double x, y; } point, copy;
    point.x = one;
    copy = point;
    out[0] = copy.x;
    out[1] = point.x + point.y; // expect: uninitialized-read
  }

#pragma omp target teams distribute map(from: out)
  for (int i = 0; i < N; i++) {
    double total;
#pragma omp parallel for reduction(+: total) // expect: uninitialized-read
    for (int k = 0; k < N; k++) total += k;
    out[i] = total;
  }

#pragma omp target map(from: out)
  {
    double row[one + 2];
    memset(row, 0, sizeof row);
    out[0] = row[one + 2]; // expect: out-of-bounds
  }

#pragma omp target map(from: out)
  {
    double *block = malloc(3 * sizeof *block);
    block[0] = block[1] = 1;
    out[0] = 2 * block[1 + one]; // expect: uninitialized-read
    block[2 + one] = 1;          // expect: out-of-bounds
    free(block);
  }

#pragma omp target map(from: out)
  {
    double *block = calloc(3, sizeof *block);
    free(block);
    out[0] = 2 * block[one]; // expect: use-after-unmap
  }
}
