"""`--coverage` and `-fsanitize=`."""

import glob
from pathlib import Path

import pytest

from tofrom.toolchain.llvm import find_llvm

KERNELS = """
    int twice(int x) {
      return 2 * x; // 10
    }
    #pragma omp declare target(twice)
    int main(int count, char **arguments) {
      int a[100000];
    #pragma omp target teams distribute parallel for map(from: a)
      for (int i = 0; i < 100000; i++) {
        if (i < 10)
          a[i] = twice(i); // 10
        else
          a[i] = 0; // 99990
      }
      if (count > 1)
    #pragma omp target map(a)
        a[0] = 1; // #####
      return twice(a[0]);
    }
"""
FORTRAN_KERNEL = """
    program covered
      integer :: a(1000), i
      !$omp target teams distribute parallel do map(from: a)
      do i = 1, 1000
        if (i > 2000) then
          a(i) = -1 ! #####
        else
          a(i) = i ! 1000
        end if
      end do
      if (a(7) /= 7) stop 1
    end program
"""
HOST_FAULTS = """
    #include <stdlib.h>
    int main(int count, char **arguments) {
      int *a = calloc(4, sizeof *a), large = 2147483647;
    #pragma omp target teams distribute parallel for map(a[0:4])
      for (int i = 0; i < 4; i++) a[i] = i;
      if (count > 1) large += a[3], large = a[4];
      free(a);
      return large == 1;
    }
"""


@pytest.fixture(autouse=True)
def _compiler_runtimes():
    if not glob.glob(f"{find_llvm().prefix}/lib/clang/*/lib/*/libclang_rt.profile*.a"):
        pytest.skip("LLVM's runtime libraries are missing; install Debian's libclang-rt-22-dev")


@pytest.mark.parametrize(
    ("compiler", "name", "text", "options"),
    [
        ("tofrom-cc", "kernels.c", KERNELS, []),
        ("tofrom-cc", "kernels.c", KERNELS, ["--races"]),
        (
            "tofrom-cc",
            "kernels.c",
            "\n    #pragma omp requires unified_shared_memory" + KERNELS,
            [],
        ),
        pytest.param(
            "tofrom-fortran", "kernels.f90", FORTRAN_KERNEL, [], marks=pytest.mark.fortran
        ),
    ],
    ids=["c", "races", "unified", "fortran"],
)
def test_each_line_of_a_kernel_has_the_count_in_its_comment(
    shell, write_source, tmp_path, compiler, name, text, options
):
    write_source(text, name)
    (tmp_path / "objects").mkdir()
    shell(compiler, "-O2", "--coverage", "-c", name, "-o", "objects/kernels.o", cwd=tmp_path)
    shell(compiler, "--coverage", "objects/kernels.o", cwd=tmp_path)
    assert shell("tofrom", "run", *options, "./a.out", cwd=tmp_path).stderr == ""
    gcov = [Path(find_llvm().prefix, "bin", "llvm-cov"), "gcov", "--stdout"]
    listing = shell(*gcov, "objects/kernels.device.gcda", cwd=tmp_path).stdout
    noted = [line for line in listing.splitlines() if " // " in line or " ! " in line]
    assert noted, listing
    assert [line.split(":")[0].strip() for line in noted] == [line.split()[-1] for line in noted]
    assert "        1:" in shell(*gcov, "objects/kernels.gcda", cwd=tmp_path).stdout


def test_a_build_with_coverage_still_has_its_checks(check_case):
    source = Path(__file__).parents[1] / "programs" / "checker" / "section_too_short.c"
    check_case(source, cflags=["--coverage"])


@pytest.mark.parametrize(
    ("flags", "status", "report"),
    [
        (["-fsanitize=undefined"], 0, "main.c:6:24: runtime error: signed integer overflow"),
        (["-fsanitize=address", "--no-check"], 1, "AddressSanitizer: heap-buffer-overflow"),
    ],
)
def test_a_sanitizer_watches_the_host(shell, write_source, tmp_path, flags, status, report):
    shell("tofrom-cc", *flags, write_source(HOST_FAULTS), cwd=tmp_path)
    assert shell("./a.out", cwd=tmp_path).stderr == ""
    assert report in shell("./a.out", "wrong", cwd=tmp_path, status=status).stderr


@pytest.mark.parametrize("name", ["address", "thread", "memory"])
def test_a_sanitizer_that_cannot_work_is_refused_in_one_line(shell, write_source, tmp_path, name):
    flag = f"-fsanitize={name}"
    result = shell("tofrom-cc", flag, "-c", write_source(HOST_FAULTS), cwd=tmp_path, status=70)
    assert result.stderr.startswith(f"tofrom: {flag} ")
    assert result.stderr.count("\n") == 1
