"""Waste notes: what is reported, that its advice works, and what must not be reported.

Each kind's plainest program and its tidy twin are those of `tofrom explain`.
"""

import textwrap
from pathlib import Path

import pytest
from edits import assert_edits_work, run_as_stated

from tofrom.report.finding import Fix

JACOBI = Path(__file__).parents[2] / "examples" / "jacobi.c"
PROGRAMS = Path(__file__).parents[1] / "programs"
BUILDS = pytest.mark.parametrize("build", ["", "--no-check"], ids=["checked", "unchecked"])

PRELUDE = """\
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { N = 1000 };
static double *array(double first) {
  double *made = malloc(N * sizeof *made);
  for (int i = 0; i < N; i++) made[i] = first + i;
  return made;
}
"""


@pytest.fixture
def profile(run_source):
    def run(source, options="", name="main.c", **keywords):
        result = run_source(source, name, options=f"--profile {options}", **keywords)
        assert result.returncode == 0 and not result.warnings, result.stderr
        return result

    return run


def kinds(result):
    return {(note.kind, note.variable) for note in result.notes}


@pytest.fixture
def assert_advice_keeps_its_promise(profile, write_source, apply_fix):
    def check(source, options="", name="main.c"):
        """Make the edits of the notes on transfers, and see what that saves."""
        path = write_source(source, name)
        before = profile(path, options)
        notes = [note for note in before.notes if note.kind.endswith("-transfer")]
        assert notes and all("target data" in note.help for note in notes)
        fixes = dict.fromkeys(note.fixes[0] for note in notes)
        apply_fix(Fix("", tuple(each for fix in fixes for each in fix.replacements)), path)

        after = profile(path, options)

        assert (after.stdout, after.notes) == (before.stdout, ()), path.read_text()
        saved = before.profile.total.bytes_moved - after.profile.total.bytes_moved
        # The edit also leaves out a last copy back that the host would never read.
        assert 0.99 <= saved / sum(note.saved_bytes for note in notes) <= 1.05

    return check


@BUILDS
def test_jacobi_saves_the_bytes_that_were_predicted(assert_advice_keeps_its_promise, build):
    assert_advice_keeps_its_promise(JACOBI.read_text(), build)


def test_jacobi_that_swaps_its_pointers(assert_advice_keeps_its_promise):
    source = """
    int main(void) {
      double *u = array(0), *v = array(0);
      u[N / 2] = 0;
      for (int sweep = 0; sweep < 8; sweep++) {
    #pragma omp target map(to: u[0:N]) map(tofrom: v[0:N])
        for (int i = 1; i < N - 1; i++) v[i] = (u[i - 1] + u[i + 1]) / 2;
        double *old = u;
        u = v, v = old;
      }
      printf("%g %g\\n", u[N / 2], v[N / 2 + 1]);
    }
    """
    assert_advice_keeps_its_promise(PRELUDE + source)


def test_jacobi_in_fortran(assert_advice_keeps_its_promise):
    source = """
    program main
      implicit none
      real(8), allocatable :: u(:), next(:)
      integer :: i, sweep
      allocate(u(1000), next(1000))
      u = 0; next = 0; u(500) = 1024
      do sweep = 1, 6
        !$omp target teams distribute parallel do map(to: u) map(tofrom: next)
        do i = 2, 999
          next(i) = (u(i - 1) + u(i + 1)) / 2
        end do
        !$omp target teams distribute parallel do map(to: next) map(from: u)
        do i = 1, 1000
          u(i) = next(i)
        end do
      end do
      print '(F0.1)', u(500)
    end program
    """
    assert_advice_keeps_its_promise(source, name="main.f90")


WASTEFUL = """
static void in_and_out(void) {
  double *input = array(0), *output = array(1), *part = array(2), *idle = array(3);
#pragma omp target map(tofrom: input[0:N], output[0:N], part[0:N], idle[0:N])
  for (int i = 0; i < N; i++) output[i] = input[i] + part[100 + i % 50]++;
}
static void watched(void) {
  double *seen = array(4), sum = 0;
  for (int step = 0; step < 5; step++) {
#pragma omp target map(tofrom: seen[0:N])
    for (int i = 0; i < N; i++) seen[i] += 1;
    sum += seen[7];
  }
  printf("%g\\n", sum);
}
static void updates(void) {
  double *constant = array(5), *early = array(6), *result = array(7), sum = 0;
#pragma omp target data map(alloc: constant[0:N], early[0:N]) map(from: result[0:N])
  {
    for (int step = 0; step < 5; step++) {
      early[0] = step;
#pragma omp target update to(constant[0:N], early[0:N])
    }
#pragma omp target
    for (int i = 0; i < N; i++) result[i] = constant[i] + early[i];
#pragma omp target update from(result[0:N])
  }
}
static void routines(void) {
  omp_target_free(omp_target_alloc(5000, 0), 0);
  for (int step = 0; step < 3; step++) {
    double *scratch = omp_target_alloc(N * sizeof *scratch, 0);
#pragma omp target is_device_ptr(scratch)
    scratch[0] = step;
    omp_target_free(scratch, 0);
  }
}
int main(void) { in_and_out(), watched(), updates(), routines(); }
"""
BY_CONTENT = {
    ("round-trip-transfer", "input"),
    ("round-trip-transfer", "seen"),
    ("repeated-allocation", "seen"),
    ("duplicate-transfer", "constant"),
    ("unused-transfer", "early"),
    ("duplicate-transfer", "result"),
    ("unused-allocation", ""),
    ("repeated-allocation", ""),
}


def test_access_tracking_finds_what_is_never_read(profile):
    result = profile(PRELUDE + WASTEFUL)

    unread = {("unused-transfer", name) for name in ("output", "part", "idle")}
    assert kinds(result) == BY_CONTENT | unread
    advice = {note.variable: (note.help, note.saved_bytes) for note in reversed(result.notes)}
    assert advice["input"] == ("at line 14, use map(to: input[0:N])", 8000)
    assert advice["output"] == ("at line 14, use map(from: output[0:N])", 8000)
    assert advice["part"] == ("shorten the section to part[100:50]", 2 * 950 * 8)
    assert advice["idle"] == ("at line 14, use map(alloc: idle[0:N])", 16000)
    assert advice["result"] == ("at line 28, use map(alloc: result[0:N])", 8000)
    assert "before line 30, add `#pragma omp target update to(constant" in advice["constant"][0]
    assert "after line 33, add `#pragma omp target update to(early" in advice["early"][0]
    assert advice["constant"][1] == advice["early"][1] == 4 * 8000
    # The host reads one element after each kernel, which must still come back.
    assert "target update from(seen[7:1])" in advice["seen"][0]
    assert advice["seen"][1] == 4 * 8000


@pytest.mark.repeat
def test_every_edit_of_a_note_works(run_source, write_source, apply_fix):
    path = write_source("// options: --profile\n" + PRELUDE + textwrap.dedent(WASTEFUL))
    wasteful = run_as_stated(run_source, path)

    assert_edits_work(run_source, apply_fix, path, wasteful, wasteful.stdout)


ONLY_IN_THIS_RUN = """
int main(int argc, char **argv) {
  double *rarely = array(0), *steered = array(1), *masked = array(2), sum = 0;
#pragma omp target map(tofrom: rarely[0:N], sum)
  for (int i = 0; i < N; i++) sum += argc > 1 ? rarely[i]++ : rarely[i];
#pragma omp target map(tofrom: masked[0:N])
  for (int i = 0; i < N; i++)
    if (argc == 1) masked[i] = -1;
#pragma omp target data map(to: steered[0:N])
  for (int step = 0; step < 5; step++) {
    if (step == 100) steered[0] = 7;
#pragma omp target update to(steered[0:N])
#pragma omp target map(tofrom: sum)
    for (int i = 0; i < N; i++) sum += steered[i];
  }
  printf("%g %g %g\\n", sum, rarely[0], masked[0]);
}
"""


def test_waste_that_another_input_would_not_have_gets_no_edit(profile):
    notes = profile(PRELUDE + ONLY_IN_THIS_RUN).notes

    assert {each.variable: each.fixes for each in notes} == dict.fromkeys(
        ("rarely", "steered", "masked"), ()
    )


def test_without_checks_contents_decide(profile):
    result = profile(PRELUDE + WASTEFUL, "--no-check")

    assert kinds(result) == BY_CONTENT | {("round-trip-transfer", "idle")}


NEEDED = """
struct pair { double x, y; };
__attribute__((noinline)) static double add(struct pair p) { return p.x + p.y; }

static void by_value(void) { // the checker has no hook for this read
  static struct pair pairs[N] = {{1, 2}};
#pragma omp target map(tofrom: pairs)
  for (int i = 0; i < N; i++) pairs[i] = (struct pair){add(pairs[i]), 0};
}
static void partly_overwritten(void) { // with `from`, the ends would come back undefined
  double *a = array(1);
#pragma omp target map(tofrom: a[0:N])
  for (int i = 1; i < N - 1; i++) a[i] = 0;
}
static void read_by_memcpy(void) {
  double *a = array(2), *b = array(3);
#pragma omp target map(to: a[0:N]) map(from: b[0:N])
  memcpy(b, a, N * sizeof *a);
}
static void read_by_routine(void) {
  double *a = array(4), *b = array(5);
#pragma omp target data map(to: a[0:N])
  omp_target_memcpy(b, omp_get_mapped_ptr(a, 0), N * sizeof *a, 0, 0, omp_get_initial_device(), 0);
}
static void read_by_a_later_kernel(void) {
  double *a = array(6), *b = array(7);
#pragma omp target data map(to: a[0:N]) map(from: b[0:N])
  for (int step = 0; step < 3; step++)
#pragma omp target
    for (int i = 0; i < N; i++) b[i] = step == 2 ? a[i] : 0;
}
static void written_on_one_call(double *a, int writes) {
  double sum = 0;
#pragma omp target map(tofrom: a[0:N], sum)
  for (int i = 0; i < N; i++) {
    sum += a[i];
    if (writes) a[i] = sum;
  }
}
static void changed_each_time(void) {
  double *a = array(8);
#pragma omp target data map(alloc: a[0:N])
  for (int step = 0; step < 5; step++) {
    a[N - 1] = 10 * step;
#pragma omp target update to(a[0:N])
#pragma omp target
    for (int i = 0; i < N; i++) a[i] += 1;
#pragma omp target update from(a[0:N])
  }
}
static void zeros_into_new_storage(void) {
  double *a = calloc(4 * N, sizeof *a);
#pragma omp target data map(from: a[0:4 * N])
  {
#pragma omp target update to(a[0:4 * N])
#pragma omp target
    for (int i = 0; i < 4 * N; i++) a[i] += 1;
  }
}
static void another_array_at_the_same_address(void) {
  double *first = array(9), sum = 0;
#pragma omp target map(to: first[0:N]) map(tofrom: sum)
  for (int i = 0; i < N; i++) sum += first[i];
  free(first);
  double *second = array(9);
#pragma omp target map(to: second[0:N]) map(tofrom: sum)
  for (int i = 0; i < N; i++) sum += second[i];
}
int main(void) {
  by_value(), partly_overwritten(), read_by_memcpy(), read_by_routine(), read_by_a_later_kernel();
  written_on_one_call(array(10), 0), written_on_one_call(array(11), 1);
  changed_each_time(), zeros_into_new_storage(), another_array_at_the_same_address();
}
"""


@pytest.mark.parametrize(
    ("options", "cflags"),
    [pytest.param("", "-O0", marks=pytest.mark.repeat), ("", "-O2"), ("--no-check", "-O1")],
    ids=str,
)
def test_needed_transfers_get_no_note(profile, options, cflags):
    result = profile(PRELUDE + NEEDED, options, cflags=cflags)

    assert result.notes == (), result.stderr


def test_fortran_reads_through_a_local_array_are_not_missed(profile):
    source = """
    program main
      implicit none
      real(8), allocatable :: a(:, :), b(:), c(:)
      real(8) :: local(3)
      integer :: i
      allocate(a(3, 500), b(500), c(500))
      a = 1; b = 2; c = 3
      !$omp target teams distribute parallel do map(tofrom: a) private(local)
      do i = 1, 500
        local = a(:, i)
        a(:, i) = 2 * local
      end do
      !$omp target teams distribute parallel do map(to: b) map(tofrom: c)
      do i = 1, 500
        c(i) = b(i)
      end do
    end program
    """
    assert kinds(profile(source, name="main.f90")) == {("unused-transfer", "c")}


def test_the_descriptors_that_flang_resends_get_no_note(profile):
    assert profile(PROGRAMS / "solvers" / "mesh_type.f90").notes == ()


def test_errors_are_still_found_under_probes(run_source):
    source = """
    int main(void) {
      double *a = array(0), *b = array(1);
    #pragma omp target map(to: a[0:N]) map(from: b[0:N])
      for (int i = 0; i < N; i++) b[i] = a[i + 1];
    #pragma omp target map(to: b[0:N])
      for (int i = 0; i < N; i++) b[i] += 1;
      printf("%g\\n", b[0]);
    }
    """
    result = run_source(PRELUDE + source, options="--profile")

    assert {error.kind for error in result.errors} == {"out-of-bounds", "stale-read"}


def test_a_program_without_debug_information_still_gets_notes(profile):
    result = profile(JACOBI, "--no-check", cflags="-g0")

    assert {"round-trip-transfer", "repeated-allocation"} <= {note.kind for note in result.notes}
    assert result.profile.total.bytes_moved == 48_000_000


def test_notes_can_be_suppressed(profile, tmp_path):
    (tmp_path / "known.txt").write_text("repeated-allocation\nround-trip-transfer variable=u\n")

    result = profile(JACOBI, "--suppressions=known.txt")

    assert kinds(result) == {("round-trip-transfer", "next"), ("duplicate-transfer", "f")}
