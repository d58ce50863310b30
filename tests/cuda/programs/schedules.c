// Every schedule visits each iteration once, and hands back the last one's value.
// stdout: static 0 1002
// stdout: static, 7 0 1002
// stdout: dynamic 0 1002
// stdout: dynamic, 5 0 1002
// stdout: guided 0 1002
// stdout: runtime 0 1002
// stdout: auto 0 1002
// stdout: wide 0, backwards 0, collapsed 0, ordered 0, sections 7
#include <stdio.h>

enum { N = 1003 };
static int visits[N];

static int misses(void) {
  int count = 0;
  for (int i = 0; i < N; i++) count += visits[i] != 1, visits[i] = 0;
  return count;
}

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define TRY(...)                                                                                   \
  {                                                                                                \
    int last = -1;                                                                                 \
    PRAGMA(omp target map(tofrom: visits, last))                                                   \
    PRAGMA(omp parallel for schedule(__VA_ARGS__) lastprivate(last))                               \
    for (int i = 0; i < N; i++) visits[i]++, last = i;                                             \
    printf("%s %d %d\n", #__VA_ARGS__, misses(), last);                                            \
  }

static void fixed(void) { TRY(static) }
static void chunked(void) { TRY(static, 7) }
static void dynamic(void) { TRY(dynamic) }
static void dynamic_chunks(void) { TRY(dynamic, 5) }
static void guided(void) { TRY(guided) }
static void at_run_time(void) { TRY(runtime) }
static void automatic(void) { TRY(auto) }

int main(void) {
  fixed(), chunked(), dynamic(), dynamic_chunks(), guided(), at_run_time(), automatic();

#pragma omp target teams distribute parallel for schedule(dynamic, 3) dist_schedule(static, 100) map(visits)
  for (unsigned long i = 0; i < N; i++) visits[i]++;
  int wide = misses();

#pragma omp target teams distribute num_teams(7) map(visits)
  for (long i = N - 1; i >= 0; i--) visits[i]++;
  int backwards = misses();

#pragma omp target teams distribute parallel for collapse(2) map(visits)
  for (unsigned i = 0; i < 17; i++)
    for (unsigned j = 0; j < 59; j++) visits[59 * i + j]++;
  int collapsed = misses();

  int next = 0;
#pragma omp target parallel for ordered schedule(dynamic) map(visits, next)
  for (int i = 0; i < N; i++) {
#pragma omp ordered
    visits[i] = next++ == i;
  }
  int ordered = misses();

  int parts[3] = {0};
#pragma omp target map(parts)
#pragma omp parallel sections
  {
    parts[0] += 1;
#pragma omp section
    parts[1] += 2;
#pragma omp section
    parts[2] += 4;
  }
  printf("wide %d, backwards %d, collapsed %d, ordered %d, sections %d\n", wide, backwards,
         collapsed, ordered, parts[0] + parts[1] + parts[2]);
}
