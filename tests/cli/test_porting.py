"""`tofrom fix` ports a whole program, in a way that holds for an input that it never ran.

Each program is mended with the arguments in `args:`, and then run with those in `again:`.
"""

import re
import shutil
from pathlib import Path

import pytest
from edits import said
from repeats import sampled

PROGRAMS = [
    pytest.param(path, id=path.name, marks=[pytest.mark.fortran] * (path.suffix == ".f90"))
    for path in sorted(Path(__file__).with_name("porting").iterdir())
]
ON_THE_HOST = {"OMP_TARGET_OFFLOAD": "disabled", "OMP_NUM_THREADS": "1"}


@pytest.mark.parametrize("program", sampled(PROGRAMS, one_in=4))
def test_the_port_holds_for_another_input(program, run_tofrom, tmp_path):
    path = Path(shutil.copy(program, tmp_path))
    first, again = (said(path, key)[0].split() for key in ("args", "again"))
    right = run_tofrom("run", "--no-check", path.name, *again, env=ON_THE_HOST)

    fixed = run_tofrom("fix", "--write", "--profile", path.name, *first)

    assert fixed.returncode == 0, fixed.stderr
    assert re.search(r" in [23] builds", fixed.stderr), fixed.stderr
    result = run_tofrom("run", "--profile", path.name, *again)
    assert (result.returncode, result.stdout) == (right.returncode, right.stdout), path.read_text()
    assert "error[" not in result.stderr and "warning[" not in result.stderr, path.read_text()
    assert "-transfer]" not in result.stderr.replace("unused-transfer]", ""), path.read_text()


RARELY = """
    #include <algorithm>
    #include <cstdio>
    #include <cstdlib>
    #define BUMP(x) (x) += 3
    struct Holder { double *cells; };
    static double *saved;
    static void through_global() { saved[1] += 5; }
    static void by_reference(double &x) { x += 7; }
    static double *middle(double *p) { return p + 2; }
    static double run(int steps, int n, void (*hook)()) {
      double *a = (double *)calloc(n, sizeof *a), sum = 0;
      SETUP;
      for (int step = 1; step <= steps; step++) {
    #pragma omp target teams distribute parallel for map(tofrom: a[0:n])
        for (int i = 0; i < n; i++) a[i] += i + 1;
        RARE
      }
      for (int i = 0; i < n; i++) sum += a[i] * (i + 1);
      return sum;
    }
    int main(int argc, char **argv) {
      std::printf("%g\\n", run(atoi(argv[1]), 500, through_global));
    }
"""
RARE_USES = {
    "alias": ("double *b = a + 1", "if (step == 9) b[0] = -a[2];"),
    "reference": ("double &first = a[0]", "if (step == 9) first *= 2;"),
    "argument": ("", "if (step == 9) by_reference(a[3]);"),
    "global": ("saved = a", "if (step == 9) through_global();"),
    "callback": ("saved = a", "if (step == 9) hook();"),
    "member": ("Holder h; h.cells = a", "if (step == 9) h.cells[4] = 0;"),
    "initializer": ("Holder h = {a}", "if (step == 9) h.cells[4] = 0;"),
    "result": ("", "if (step == 9) *middle(a) = 0;"),
    "macro": ("", "if (step == 9) BUMP(a[5]);"),
    "library": ("", "if (step == 9) std::reverse(a, a + n);"),
    "lambda": ("auto clear = [&] { a[6] = 0; }", "if (step == 9) clear();"),
    "switch": ("", "switch (step) { case 9: a[7] = 0; break; default: break; }"),
    "continue": ("", "if (step == 9) { a[8] = 0; continue; } if (step == 11) break;"),
    "return": ("", "if (step == 9) return a[9];"),
    "goto": ("", "again: if (step == 9 && a[0] < 20) { a[0] += 1; goto again; }"),
    "realloc": ("", "if (step == 9) a = (double *)realloc(a, (n /= 2) * sizeof *a);"),
    "length": ("", "if (step == 9) n /= 2;"),
}


@pytest.mark.parametrize("use", sampled(RARE_USES, one_in=len(RARE_USES)))
def test_host_code_that_the_run_never_reached_stays_right(use, write_source, run_tofrom):
    setup, rare = RARE_USES[use]
    path = write_source(RARELY.replace("SETUP", setup).replace("RARE", rare), "main.cpp")
    right = run_tofrom("run", "--no-check", "main.cpp", "12")

    fixed = run_tofrom("fix", "--write", "--profile", "main.cpp", "4")

    assert fixed.returncode == 0, fixed.stderr
    assert fixed.stdout or "= left: " in fixed.stderr
    result = run_tofrom("run", "main.cpp", "12")
    assert (result.stdout, result.stderr) == (right.stdout, ""), path.read_text()


@pytest.mark.repeat
@pytest.mark.fortran
@pytest.mark.parametrize(
    "rare",
    [
        "spare = g; g%u = spare%u(500:1:-1)",
        "g = spare",
        "alias => g%u; alias(2) = 0",
        "call halve()",
    ],
)
def test_fortran_that_the_run_never_reached_stays_right(rare, write_source, run_tofrom):
    source = f"""
        program main
          type grid
            real(8), allocatable :: u(:)
          end type
          type(grid), target :: g, spare
          real(8), pointer :: alias(:)
          allocate(g%u(500), source=1d0)
          spare = g
          do istep = 1, 4 + 8 * command_argument_count()
            !$omp target teams distribute parallel do map(tofrom: g%u)
            do i = 1, 500
              g%u(i) = g%u(i) + i
            end do
            if (istep == 9) then
              {rare}
            end if
          end do
          print *, g%u(2), sum(g%u)
        contains
          subroutine halve()
            g%u = g%u / 2
          end subroutine
        end program
    """
    path = write_source(source, "main.f90")
    right = run_tofrom("run", "--no-check", "main.f90", "long")

    assert run_tofrom("fix", "--write", "--profile", "main.f90").returncode == 0

    result = run_tofrom("run", "main.f90", "long")
    assert (result.stdout, result.stderr) == (right.stdout, ""), path.read_text()
