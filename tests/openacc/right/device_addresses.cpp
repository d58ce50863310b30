// Members in `host_data`, and a pointer's name for its target in `delete`.
// stdout: 8 12
#include <cstdio>

static void twice(int *x, int n) {
#pragma acc parallel loop deviceptr(x)
  for (int i = 0; i < n; i++) x[i] *= 2;
}

struct Rows {
  int *far;
  int near[2];
};

int main() {
  int *far = new int[4]{1, 2, 3, 4};
  Rows rows{far, {5, 6}}, *pointer = &rows;
#pragma acc enter data copyin(far[0:4], rows.near)
#pragma acc host_data use_device(pointer->far, rows.near)
  {
    twice(pointer->far, 4);
    twice(&rows.near[1], 1);
  }
#pragma acc update self(far[0:4])
#pragma acc exit data delete(far) copyout(rows.near)
  std::printf("%d %d\n", far[3], rows.near[1]);
  delete[] far;
}
