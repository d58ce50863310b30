"""BLAS, LAPACK, FFTW and libraries of the user's own, on the host and in a GPU library's place."""

from pathlib import Path

import pytest

from tofrom.toolchain.llvm import find_llvm

EVERY_CALL = Path(__file__).parent / "programs" / "every_blas_call.c"
STAND_INS = ["--device-library=blas", "--device-library=lapack"]
TRANSFORM = """
    #include <fftw3.h>
    #include <stdio.h>
    int main(void) {
      static double in[8], out[8];
      double *from = in, *to = out, first;
    #pragma omp target data map(alloc: in, out)
      {
    #pragma omp target
        for (int i = 0; i < 8; i++) in[i] = 1;
        fftw_plan plan;
    #pragma omp target data use_device_ptr(from, to)
        plan = fftw_plan_r2r_1d(8, from, to, FFTW_R2HC, FFTW_ESTIMATE);
        fftw_execute(plan);
    #pragma omp target map(from: first)
        first = out[0] + out[7];
        printf("%g\\n", first);
        first = out[0];
      }
      return first > 100;
    }
"""


@pytest.fixture(scope="module")
def blas(require_library):
    require_library("-lblas", "libblas-dev", header="cblas.h")


@pytest.fixture(scope="module")
def lapack(blas, require_library):
    require_library("-llapack", "liblapack-dev")


@pytest.fixture(scope="module")
def fftw(require_library):
    require_library("-lfftw3", "libfftw3-dev", header="fftw3.h")


@pytest.fixture(scope="module")
def every_call(lapack, shell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("blas")
    shell("tofrom-cc", "-w", EVERY_CALL, "-o", "every", "-lblas", "-llapack", cwd=folder)
    return folder / "every"


@pytest.fixture
def library(shell, write_source, tmp_path):
    """The flags for a static library without checks."""
    text = """
        void fill(double *values, int count, double value) { while (count--) *values++ = value; }
        double first(const double *values) { return *values; }
    """
    shell("cc", "-c", write_source(text, "own.c"), cwd=tmp_path)
    shell("ar", "rc", "libown.a", "own.o", cwd=tmp_path)
    return [f"-L{tmp_path}", "-lown"]


@pytest.mark.parametrize("side", ["host", "device"])
def test_a_call_uses_no_more_than_the_library_does(run_tofrom, every_call, side):
    run = run_tofrom("run", *STAND_INS, every_call, side, "right")
    assert (run.returncode, run.stdout) == (0, "")
    assert run.stderr in ("", "tofrom: no kernel ran on a device, so none was checked\n")


@pytest.mark.parametrize("side", ["host", "device"])
def test_every_call_that_reads_a_stale_element_is_reported(run_tofrom, every_call, side):
    run = run_tofrom("run", "--every-finding", *STAND_INS, every_call, side, "stale")
    lines = EVERY_CALL.read_text().splitlines()
    checks = [number for number, line in enumerate(lines, 1) if line.startswith("  CHECK(")]
    assert [number for number in checks if f".c:{number}:" not in run.stderr] == []
    assert run.stderr.count("error[") == run.stderr.count("error[stale-read]") == len(checks)


@pytest.mark.fortran
def test_lapack_from_fortran(lapack, check_case):
    check_case(
        """
        ! flags: -llapack -lblas
        program main
          real(8) :: a(2,2), w(2), work(16), total
          a = reshape([2, 1, 1, 2], [2, 2])
          w = 0
          !$omp target data map(to: a, w)
          call dsyev('V', 'U', 2, a, 2, w, work, -1, info)
          !$omp target map(from: total)
          total = a(2,1) + w(1)
          !$omp end target
          call dsyev('V', 'U', 2, a, 2, w, work, 16, info)
          !$omp target update to(w)
          !$omp target map(from: total)
          total = w(2)
          total = total + a(2,1) ! expect: stale-read
          !$omp end target
          !$omp end target data
        end program
        """,
        "main.f90",
    )


def test_a_plan_may_keep_device_pointers_and_its_output_is_the_devices(fftw, run_source):
    result = run_source(TRANSFORM, cflags=["-lfftw3"], options=["--device-library=fftw3"])
    assert result.stdout == "8\n"
    assert [(each.kind, each.location.line) for each in result.findings] == [("stale-read", 17)]


def test_without_the_flag_the_finding_names_it(fftw, run_source):
    (finding,) = run_source(TRANSFORM, cflags=["-lfftw3"]).findings
    assert finding.kind == "device-pointer-on-host"
    assert "--device-library=fftw3" in finding.help


def test_a_stand_in_works_for_plain_clang(
    fftw, plain_offloading, shell, run_tofrom, write_source, tmp_path
):
    llvm = find_llvm()
    flags = ("-fopenmp", f"-fopenmp-targets={llvm.triple}", "-lfftw3")
    shell(llvm.clang, write_source(TRANSFORM), *flags, cwd=tmp_path)
    run = run_tofrom("run", "--device-library=fftw3", "./a.out")
    assert (run.returncode, run.stdout) == (0, "8\n")


def test_the_programs_own_code_may_not_follow_a_stand_in(blas, check_case):
    check_case(
        """
        // flags: -lblas
        // options: --device-library=blas
        #include <cblas.h>
        int main(void) {
          double a[2] = {1, 2}, *p = a;
        #pragma omp target data map(a) use_device_ptr(p)
          {
            cblas_dscal(2, 2, p, 1);
            a[1] = p[0]; // expect: device-pointer-on-host
          }
        }
        """
    )


def test_an_unknown_librarys_write_is_noticed(check_case, library):
    check_case(
        """
        void fill(double *, int, double);
        int main(void) {
          double a[8] = {0}, b[8] = {0}, sum;
        #pragma omp target data map(to: a, b)
          {
            fill(b, 8, 1);
        #pragma omp target update to(b)
            fill(a, 4, 1);
        #pragma omp target map(from: sum)
            {
              sum = b[0] + a[4];
              sum += a[3]; // expect: stale-read
            }
          }
        }
        """,
        cflags=library,
    )


def test_the_header_declares_a_librarys_reads_and_writes(check_case, library):
    check_case(
        """
        #ifdef __TOFROM__
        #include <tofrom.h>
        #endif
        extern "C" double first(const double *);
        int main() {
          double a[4] = {0};
        #pragma omp target map(to: a)
          a[0] = a[1] = 1;
          tofrom_writes(a + 1, sizeof *a);
          tofrom_reads(a + 1, 3 * sizeof *a);
          tofrom_reads(a, sizeof *a); // expect: stale-read
          return first(a);
        }
        """,
        "main.cpp",
        cflags=library,
    )


@pytest.mark.fortran
def test_the_module_takes_sections(check_case):
    check_case(
        """
        program main
          use tofrom
          real :: a(4,4)
          a = 0
          !$omp target map(to: a)
          a(2,3) = 1
          a(4,4) = 1
          !$omp end target
          call tofrom_writes(a(4,4))
          call tofrom_reads(a(1:3:2,:))
          call tofrom_reads(a(4,:))
          call tofrom_reads(a(2,:)) ! expect: stale-read
        end program
        """,
        "main.f90",
    )
