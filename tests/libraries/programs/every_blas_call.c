/* Compares the elements that tofrom takes each BLAS or LAPACK call to use with those that it does.

   A first run of a call shows which elements it writes. Then each in turn is made a NaN, to see
   whether it is read. The last run is on mapped data, with the arguments of every_call.c. */
#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { PART = 32, N = 3 * PART, LAST = N + 1, BAD = 2 };
uintptr_t tofrom_find_state(void *begin, size_t size, unsigned state);

static double a[N], *on_device, result;
static char is_read[N], is_written[N], is_stale[N];
static int uses_device, has_stale, failures;

/* With a leading dimension of 4, each part is diagonally dominant. */
static double first_value(int i) { return 1 / (3.0 + i) + (i % PART % 5 ? 0 : 9); }

static double *prepare(int round) {
  result = 0;
  for (int i = 0; i < N; i++) a[i] = i == round - 1 ? NAN : first_value(i);
  if (round < LAST) return a;
  int last_read = N - 1;
  while (!is_read[last_read]) last_read--;
  for (int i = 0; i < N; i++) is_stale[i] = has_stale ? i == last_read : !is_read[i];
#pragma omp target enter data map(to : a)
  on_device = omp_get_mapped_ptr(a, 0);
#pragma omp target if (!uses_device) map(to : is_stale)
  for (int i = 0; i < N; i++)
    if (is_stale[i]) a[i] = -1;
  return uses_device ? on_device : a;
}

static void conclude(int round, int line) {
  if (round == 0)
    for (int i = 0; i < N; i++) is_written[i] = a[i] != first_value(i);
  if (0 < round && round < LAST) {
    is_read[round - 1] = isnan(result);
    for (int i = 0; i < N; i++) is_read[round - 1] |= is_written[i] && isnan(a[i]);
  }
  if (round < LAST) return;
#pragma omp target update to(result)
  double *used = uses_device ? on_device : a, *other = uses_device ? a : on_device;
  for (int i = 0; i < N && !has_stale; i++)
    if (is_written[i] ? !tofrom_find_state(other + i, 8, BAD)
                      : !is_read[i] && !tofrom_find_state(used + i, 8, BAD))
      failures++, printf("line %d: element %d is wrong\n", line, i);
  for (int i = 0; i < N; i++) a[i] = 0;
#pragma omp target exit data map(delete : a)
}

#define CHECK(...)                                                                                 \
  for (int round = 0; round <= LAST; round++) {                                                    \
    double *A = prepare(round), *B = A + PART, *C = B + PART;                                      \
    __VA_ARGS__;                                                                                   \
    conclude(round, __LINE__);                                                                     \
  }
#define I(value) &(int){value}
#define D(value) &(double){value}
#define Z(real, imaginary) (double[]){real, imaginary}

double ddot_(), dnrm2_(), dzasum_();
void dscal_(), dcopy_(), dswap_(), daxpy_(), drot_(), dgemv_(), dsymv_(), dspmv_();
void dtrsv_(), dger_(), dsyr2_(), dspr_(), dgemm_(), dsymm_(), dtrsm_(), dsyrk_(), dsyr2k_();
void zgemm_(), zdscal_(), dgetrf_(), dgesv_(), dtrtri_(), dtrtrs_(), dgeqrf_();

int main(int argc, char **argv) {
  uses_device = !strcmp(argv[1], "device"), has_stale = !strcmp(argv[2], "stale");
  int pivots[4], info;
  double work[64];
  CHECK(result = ddot_(I(3), A, I(2), B, I(-3)));
  CHECK(result = dnrm2_(I(4), A, I(3)));
  CHECK(result = dzasum_(I(3), A, I(2)));
  CHECK(dscal_(I(4), D(2), A, I(2)));
  CHECK(zdscal_(I(2), D(2), A, I(3)));
  CHECK(dcopy_(I(4), A, I(0), B, I(2)));
  CHECK(dswap_(I(3), A, I(1), B, I(2)));
  CHECK(daxpy_(I(3), D(2), A, I(2), B, I(1)));
  CHECK(drot_(I(3), A, I(2), B, I(1), D(0.6), D(0.8)));
  CHECK(dgemv_("N", I(2), I(3), D(2), A, I(4), B, I(2), D(0), C, I(1), 1));
  CHECK(dgemv_("t", I(2), I(3), D(2), A, I(4), B, I(2), D(3), C, I(2), 1));
  CHECK(dsymv_("L", I(3), D(2), A, I(4), B, I(1), D(0), C, I(1), 1));
  CHECK(dspmv_("U", I(3), D(2), A, B, I(1), D(0), C, I(1), 1));
  CHECK(dtrsv_("U", "T", "U", I(3), A, I(4), B, I(2), 1, 1, 1));
  CHECK(dger_(I(2), I(3), D(2), A, I(1), B, I(2), C, I(4)));
  CHECK(dsyr2_("U", I(3), D(2), A, I(1), B, I(1), C, I(4), 1));
  CHECK(dspr_("L", I(3), D(2), A, I(2), C, 1));
  CHECK(dgemm_("N", "T", I(2), I(3), I(4), D(2), A, I(4), B, I(5), D(0), C, I(3), 1, 1));
  CHECK(dgemm_("T", "N", I(2), I(3), I(4), D(0), A, I(4), B, I(5), D(2), C, I(3), 1, 1));
  CHECK(zgemm_("C", "N", I(2), I(2), I(3), Z(1, 2), A, I(4), B, I(4), Z(0, 1), C, I(3), 1, 1));
  CHECK(dsymm_("R", "U", I(2), I(3), D(2), A, I(4), B, I(4), D(0), C, I(4), 1, 1));
  CHECK(dtrsm_("L", "L", "N", "N", I(3), I(2), D(2), A, I(4), B, I(4), 1, 1, 1, 1));
  CHECK(dsyrk_("L", "T", I(3), I(2), D(2), A, I(4), D(0), C, I(4), 1, 1));
  CHECK(dsyr2k_("U", "N", I(3), I(2), D(2), A, I(4), B, I(4), D(2), C, I(4), 1, 1));
  CHECK(result = cblas_ddot(3, A, 2, B, 1));
  CHECK(cblas_dgemv(CblasRowMajor, CblasTrans, 2, 3, 2, A, 4, B, 1, 0, C, 1));
  CHECK(cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 3, 4, 2, A, 5, B, 6, 0, C, 4));
  CHECK(cblas_dtrmm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasUnit, 2, 3, 2, A, 4, B, 4));
  CHECK(cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, 3, 2, 2, A, 4, 0, C, 4));
  CHECK(dgetrf_(I(3), I(2), A, I(4), pivots, &info));
  CHECK(dgesv_(I(3), I(2), A, I(4), pivots, B, I(4), &info));
  CHECK(dtrtri_("L", "U", I(3), A, I(4), &info, 1, 1));
  CHECK(dtrtrs_("U", "N", "N", I(3), I(2), A, I(4), B, I(4), &info, 1, 1, 1));
  CHECK(dgeqrf_(I(3), I(2), A, I(4), C, work, I(64), &info));
  return failures != 0;
}
