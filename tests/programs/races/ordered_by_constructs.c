// Correct: each kernel shares data under another kind of ordering.
// stdout: tree 4096
// stdout: last team 224
// stdout: flag 42
// stdout: fenced 43
// stdout: ordered 199 doacross 199
// stdout: single 96 sections 3
// stdout: locks 64
// stdout: schedules 4000 last 999
// stdout: prefix 5050
// stdout: heap 2016
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int total = 0;
#pragma omp target teams num_teams(32) thread_limit(128) map(tofrom: total)
  {
    int part[128];
#pragma omp parallel num_threads(128)
    {
      int me = omp_get_thread_num(), count = omp_get_num_threads();
      part[me] = 128 / count;
      for (int step = count / 2; step; step /= 2) {
#pragma omp barrier
        if (me < step) part[me] += part[me + step];
      }
    }
#pragma omp atomic
    total += part[0];
  }
  printf("tree %d\n", total);

  int partial[7], done = 0;
#pragma omp target teams num_teams(7) map(alloc: partial) map(tofrom: done, total)
  {
    int turn;
    partial[omp_get_team_num()] = 32;
#pragma omp atomic capture seq_cst
    turn = ++done;
    if (turn == omp_get_num_teams()) {
      total = 0;
      for (int team = 0; team < turn; team++) total += partial[team];
    }
  }
  printf("last team %d\n", total);

  int ready = 0, message = 0;
#pragma omp target teams num_teams(2) map(tofrom: ready, message, total)
  if (omp_get_team_num() == 1) {
    message = 42;
#pragma omp atomic write release
    ready = 1;
  } else {
    for (int seen = 0; !seen;) {
#pragma omp atomic read acquire
      seen = ready;
    }
    total = message;
  }
  printf("flag %d\n", total);

  ready = 0;
#pragma omp target parallel num_threads(2) map(tofrom: ready, message, total)
  if (omp_get_thread_num() == 1) {
    message = 43;
#pragma omp flush
#pragma omp atomic write
    ready = 1;
  } else {
    for (int seen = 0; !seen;) {
#pragma omp atomic read
      seen = ready;
    }
#pragma omp flush
    total = message;
  }
  printf("fenced %d\n", total);

  int a[200] = {0}, b[200] = {0};
#pragma omp target parallel map(tofrom: a, b)
  {
#pragma omp for ordered schedule(dynamic, 3) nowait
    for (int i = 1; i < 200; i++) {
#pragma omp ordered
      a[i] = a[i - 1] + 1;
    }
#pragma omp for ordered(1)
    for (int i = 1; i < 200; i++) {
#pragma omp ordered depend(sink: i - 1)
      b[i] = b[i - 1] + 1;
#pragma omp ordered depend(source)
    }
  }
  printf("ordered %d doacross %d\n", a[199], b[199]);

  total = 0;
#pragma omp target parallel num_threads(32) map(tofrom: a) reduction(+: total)
  {
    int mine;
#pragma omp single copyprivate(mine)
    mine = 3;
    total += mine;
#pragma omp sections
    {
      a[0] = 1;
#pragma omp section
      a[1] = 2;
    }
#pragma omp masked filter(5)
    a[2] = a[0] + a[1];
  }
  printf("single %d sections %d\n", total, a[2]);

  total = 0;
#pragma omp target map(tofrom: total)
  {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel for
    for (int i = 0; i < 64; i++) {
      omp_set_nest_lock(&lock);
      while (!omp_test_nest_lock(&lock)) {}
      total++;
      omp_unset_nest_lock(&lock);
      omp_unset_nest_lock(&lock);
    }
    omp_destroy_nest_lock(&lock);
  }
  printf("locks %d\n", total);

  int visits[1000] = {0}, last = 0;
  total = 0;
#pragma omp target teams distribute parallel for dist_schedule(static, 70) schedule(static, 3)
  for (int i = 0; i < 1000; i++) visits[i]++;
#pragma omp target teams distribute parallel for schedule(guided) collapse(2)
  for (long i = 0; i < 10; i++)
    for (unsigned j = 0; j < 100; j++) visits[100 * i + j]++;
#pragma omp target teams loop
  for (int i = 999; i >= 0; i--) visits[i]++;
#pragma omp target parallel for lastprivate(last) reduction(+: total) map(tofrom: last)
  for (int i = 0; i < 1000; i++) total += ++visits[last = i];
  printf("schedules %d last %d\n", total, last);

  // This depends on each thread getting one block.
  int sums[33] = {0};
#pragma omp target parallel num_threads(32) map(tofrom: a, sums)
  {
    int me = omp_get_thread_num(), running = 0;
#pragma omp for schedule(static) nowait
    for (int i = 0; i < 100; i++) a[i] = running += i + 1;
    sums[me + 1] = running;
#pragma omp barrier
    int before = 0;
    for (int other = 0; other <= me; other++) before += sums[other];
#pragma omp for schedule(static)
    for (int i = 0; i < 100; i++) a[i] += before;
  }
  printf("prefix %d\n", a[99]);

  int scale = 0;
  total = 0;
#pragma omp target teams distribute parallel for reduction(+: total) firstprivate(scale)
  for (int i = 0; i < 64; i++) {
    int *volatile scratch = malloc(40);
    scale = 1;
    scratch[3] = scale * i;
    total += scratch[3];
    free(scratch);
  }
  printf("heap %d\n", total);
}
