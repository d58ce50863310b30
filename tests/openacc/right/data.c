// The two reference counts, attachment, tables of rows, sections with gaps and the routines.
// stdout: counts 1 1 0 7
// stdout: attached 12 detached 1
// stdout: rows 23 gaps 1 0 1 zero 0
// stdout: host 5 device 1 routines 9 1
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

#define N 8
#define ON_DEVICE(array) _Pragma("acc serial present(a[0:N])")

struct list {
  int count, *values;
};

static void counts(void) {
  int *a = calloc(N, sizeof *a), inside, after;
#pragma acc enter data copyin(a[0:N])
#pragma acc enter data create(a[0:N])
#pragma acc data present(a[:N])
  {
    ON_DEVICE(a)
    a[2] = 7;
#pragma acc exit data delete(a[0:N]) finalize
    inside = acc_is_present(a, sizeof *a);
#pragma acc enter data create(a[0:N])
  }
  after = acc_is_present(a, sizeof *a);
#pragma acc exit data copyout(a[0:N])
  printf("counts %d %d %d %d\n", inside, after, acc_is_present(a, sizeof *a), a[2]);
  free(a);
}

static void attachment(void) {
  int values[N] = {3, 4, 5}, sum = 0;
  struct list list = {3, values};
  int *seen;
#pragma acc enter data copyin(values, list)
#pragma acc enter data attach(list.values)
  acc_attach(&list.values);
#pragma acc exit data detach(list.values)
#pragma acc parallel loop default(present) reduction(+: sum)
  for (int i = 0; i < list.count; i++) sum += list.values[i];
  acc_detach(&list.values);
  acc_memcpy_from_device(&seen, acc_deviceptr(&list.values), sizeof seen);
  list.values = NULL;
#pragma acc exit data delete(list, values)
  printf("attached %d detached %d\n", sum, seen == values);
}

static void shapes(void) {
  int *rows[3], grid[4][4] = {{0}}, zeros[N] = {9};
  for (int r = 0; r < 3; r++) rows[r] = malloc(4 * sizeof(int));
  int **table = rows;
#pragma acc parallel loop collapse(2) copyout(table[0:3][0:4])
  for (int r = 0; r < 3; r++)
    for (int c = 0; c < 4; c++) table[r][c] = 10 * r + c;
#pragma acc data copyin(grid) copyout(zero: zeros)
  {
#pragma acc kernels loop independent
    for (int r = 0; r < 4; r++) grid[r][1] = 1;
#pragma acc update self(grid[0:4][1:1])
  }
  printf("rows %d gaps %d %d %d zero %d\n", rows[2][3], grid[0][1], grid[0][2], grid[3][1], zeros[0]);
}

static void routines(int wanted) {
  int a[N] = {0}, on_device = 0, *raw = acc_malloc(sizeof a), is_back;
#pragma acc parallel loop if(wanted) copyin(a)
  for (int i = 0; i < N; i++) a[i] = 5;
#pragma acc serial copyout(on_device)
  on_device = acc_on_device(acc_device_not_host);
  printf("host %d device %d", a[3], on_device);
#pragma acc parallel loop deviceptr(raw) async(3)
  for (int i = 0; i < N; i++) raw[i] = 9;
  acc_wait_async(3, 4);
  acc_map_data(a, raw, sizeof a);
  acc_update_self_async(a, sizeof a, 4);
  acc_wait(4);
#pragma acc host_data use_device(a)
  is_back = &a[0] == raw;
  acc_unmap_data(a);
  acc_free(raw);
  printf(" routines %d %d\n", a[N - 1], is_back);
}

int main(void) {
  counts();
  attachment();
  shapes();
  routines(0);
}
