"""The first cause comes first and alone, and a mark in the source accepts a finding."""

import json

import pytest

FORGOTTEN_COPY = """
    #include <stdio.h>
    int main(void) {
      int a[8] = {1}, b[8], other[8] = {2};
    #pragma omp target map(alloc: a, other) map(from: b)
      for (int i = 0; i < 8; i++) {
        b[i] = a[i];
        b[i] += a[7 - i];
        b[i] += other[i];
      }
      printf("%d\\n", b[0] & 0);
    }
"""
KEPT_COPY = """
    #include <stdio.h>
    int main(void) {
      int level[8] = {1, 5, 2}, peak = 0, expected = 0;
      BEFORE
    #pragma omp target data map(to: level)
      {
    #pragma omp target
        for (int i = 0; i < 8; i++) level[i] *= 3;
    #pragma omp target map(peak)
        for (int i = 0; i < 8; i++) peak += level[i];
      }
      for (int i = 0; i < 8; i++) expected += 3 * level[i]; BESIDE
      puts(peak == expected ? "PASS" : "FAIL");
    }
"""


def kept_copy(before="", beside=""):
    return KEPT_COPY.replace("BEFORE", before).replace("BESIDE", beside)


def lines(result):
    return [each.location.line for each in result.findings]


def test_findings_with_one_cause_are_folded_and_can_be_shown(run_source):
    folded = run_source(FORGOTTEN_COPY, cflags="-O0")
    every = run_source(FORGOTTEN_COPY, cflags="-O0", options="--every-finding")

    assert (lines(folded), lines(every)) == ([6, 8], [6, 7, 8])
    assert "1 more finding follows from the above, at main.c:7" in folded.stderr


@pytest.mark.parametrize(
    "saved_with", ["", pytest.param("--every-finding", marks=pytest.mark.repeat)]
)
def test_a_saved_report_hides_what_follows_from_its_findings(run_source, saved_with):
    run_source(FORGOTTEN_COPY, cflags="-O0", options=f"--report=known.json {saved_with}")

    result = run_source(FORGOTTEN_COPY, cflags="-O0", options="--suppressions=known.json")

    assert (result.returncode, result.findings) == (0, ())
    assert "matched nothing" not in result.stderr and "follows" not in result.stderr


def test_a_marked_read_does_not_hide_the_next(run_source):
    source = FORGOTTEN_COPY.replace("= a[i];", "= a[i]; // tofrom: ignore[uninitialized-read]")

    assert lines(run_source(source, cflags="-O0")) == [7, 8]


def test_an_early_read_is_reported_if_no_race_explains_it(check_case):
    check_case(
        """
        int main(void) {
          int a[64];
        #pragma omp target teams distribute parallel for map(alloc: a)
          for (int i = 0; i < 64; i++) a[i] = 3 * a[i] + 1; // expect: uninitialized-read
        }
        """
    )


def test_a_copy_that_may_be_kept_on_purpose_gets_both_readings(run_source):
    (finding,) = run_source(kept_copy()).errors

    assert (
        "if the host needs the device's values: at line 5, use map(tofrom: level)" in finding.help
    )
    assert "put `// tofrom: ignore[stale-read]` before line 5" in finding.help


@pytest.mark.parametrize(
    ("before", "beside", "is_hidden"),
    [
        ("// tofrom: ignore[stale-read] the host checks from its own copy", "", True),
        ("", "/* Tofrom : ignore[data-race, Stale_Read] */", True),
        ("// tofrom: ignore[data-race]", '(void)"tofrom: ignore[stale-read]";', False),
    ],
)
def test_a_mark_in_a_comment_is_a_suppression(run_source, tmp_path, before, beside, is_hidden):
    result = run_source(kept_copy(before, beside), options="--report=run.json")

    (run,) = json.loads((tmp_path / "run.json").read_text())["executions"]
    assert (result.returncode, run["suppressed"]) == ((0, 1) if is_hidden else (66, 0))


@pytest.mark.repeat
def test_a_mark_in_fixed_form(run_source, tmp_path):
    path = tmp_path / "main.f"
    path.write_text(
        "      INTEGER A(4)\n      A = 1\nC     tofrom: ignore[stale-read]\n"
        "!$OMP TARGET\n!$OMP& MAP(TO: A)\n      A = 2\n!$OMP END TARGET\n"
        "      PRINT '(I0)', A(1)\n      END\n"
    )

    assert run_source(path).returncode == 0


def test_a_sum_in_do_concurrent_is_one_finding_that_says_reduce(run_source):
    source = """
        subroutine norm(r, total)
          real(8) :: r(500), total
          total = 0
          do concurrent (i = 1:500)
            total = total + r(i)**2
          end do
        end subroutine
        real(8) :: r(500) = 2, total
        call norm(r, total)
        print *, total
        end
    """

    result = run_source(source, "main.f90", cflags="-fdo-concurrent-to-openmp=device")

    assert [each.help for each in result.findings] == ["at line 4, add reduce(+: total)"]


@pytest.mark.repeat
def test_an_access_in_an_inlined_lambda_has_the_lambdas_line(check_case):
    check_case(
        """
        template <class Body> void forall(Body body) {
        #pragma omp target teams distribute parallel for firstprivate(body)
          for (int i = 0; i < 100; i++) body(i);
        }
        int main() {
          double *host = new double[100](), scale = 2;
        #pragma omp target data map(tofrom: host[0:100]) use_device_ptr(host)
          {
            double *x = host;
            forall([x, &scale](int i) {
              x[i] += scale; // expect: unmapped-access
            });
          }
        }
        """,
        "main.cpp",
    )
