"""What the compilers refuse or get wrong, and we can only say so."""

import subprocess
import sys
from pathlib import Path

import pytest

NESTED_POINTERS = """
subroutine s(g, a)
  type b
    sequence
    real, pointer :: u(:)
  end type
  type t
    sequence
    type(b), pointer :: blk(:)
  end type
  type(t), pointer :: g
  real :: a(4,4)
{}
end
"""
REFUSED = {
    "!$omp target uses_allocators(omp_const_mem_alloc)\n!$omp end target": "cannot parse",
    "!$omp target update from(g%blk(1)%u)": "point a local pointer",
    "!$omp target update from(a) depend(inout: a) nowait": "move `depend`",
    "!$omp target firstprivate(i)\na = i\n!$omp end target": "has not implemented this",
    """!$omp target teams distribute default(none) shared(a)
    do j = 1, 4
      do k = 1, 2
        a(1,j) = k
        !$omp parallel do default(none) shared(a, j, k)
        do i = 1, 4
          a(i,j) = k
        end do
      end do
    end do""": "private(k)",
}
# A program, and what the warning at its marked line says.
IGNORED = {
    "nowait.c": (
        """void f(int x, int later) {
        #pragma omp target nowait(later) map(x) // here
          x++;
        }""",
        "ignores the argument of `nowait(later)`",
    ),
    "selector.c": (
        """void f(int a, int d) {
#pragma omp metadirective when(target_device={device_num(d)}: target) otherwise(target) // here
          a++;
        }""",
        "`target_device` selector",
    ),
    "sides.c": (
        """void f(int x) {
        #pragma omp metadirective when(device={kind(nohost)}: nothing) otherwise(target) // here
          { x++; }
        }
        void g(int x) {
        #pragma omp target
          x++;
        }""",
        "differently for the host and the device",
    ),
    "chunk.f90": (
        """subroutine f(a)
          integer :: a(64)
          !$omp target teams distribute dist_schedule(static, 8) ! here
          do i = 1, 64
            a(i) = i
          end do
        end""",
        "ignores the chunk size 8",
    ),
    "index.f90": (
        """subroutine f(a)
          integer :: a(64)
          !$omp target
          !$omp loop
          do i = 1, 64
            a(i) = 0
          end do
          !$omp loop ! here
          do i = 1, 8
            a(i) = i
          end do
          a(1) = i
          !$omp end target
        end""",
        "loses the last value of i",
    ),
}


def compile_only(source: Path) -> subprocess.CompletedProcess[str]:
    is_c = source.suffix == ".c"
    command = ["tofrom-cc", "-fopenmp-version=60"] if is_c else ["tofrom-fortran"]
    command[0] = str(Path(sys.executable).with_name(command[0]))
    return subprocess.run(
        [*command, "-c", source], cwd=source.parent, capture_output=True, text=True
    )


@pytest.mark.fortran
@pytest.mark.parametrize("code", REFUSED, ids=REFUSED.values())
def test_a_refusal_of_valid_openmp_names_a_workaround(write_source, code):
    run = compile_only(write_source(NESTED_POINTERS.format(code), "main.f90"))
    assert run.returncode == 70
    assert "error[compiler-fault]: Flang 22" in run.stderr
    assert REFUSED[code] in run.stderr


@pytest.mark.fortran
@pytest.mark.parametrize("code", ["a = g%missing", "!$omp parallel\na = 1"])
def test_the_programs_own_error_is_not_the_compilers(write_source, code):
    run = compile_only(write_source(NESTED_POINTERS.format(code), "main.f90"))
    assert run.returncode == 1
    assert "compiler-fault" not in run.stderr


@pytest.mark.fortran
@pytest.mark.parametrize("name", IGNORED)
def test_a_directive_that_is_miscompiled_gets_a_warning(write_source, name):
    text, words = IGNORED[name]
    run = compile_only(write_source(text, name))
    line = next(number for number, each in enumerate(text.splitlines(), 1) if "here" in each)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("warning[compiler-fault]") == 1, run.stderr
    assert words in run.stderr
    assert f"{name}:{line}\n" in run.stderr


@pytest.mark.fortran
def test_a_section_that_a_macro_hides_is_refused_rather_than_misplaced(write_source):
    text = """
        #define OMP(text) !$omp text
        subroutine f(a, j)
          real, allocatable :: a(:,:,:)
          OMP(target enter data map(to: a(:,j,2)))
        end
    """
    run = compile_only(write_source(text, "main.F90"))
    assert run.returncode == 70
    assert "another part of the array than a(:,j,2)" in run.stderr


def test_a_virtual_call_on_a_mapped_object_is_the_compilers_fault(run_source):
    text = """
        #pragma omp begin declare target
        struct Law { virtual int flux() const { return 1; } };
        #pragma omp end declare target
        int main() {
          Law law, *pointer = &law;
          int flux;
        #pragma omp target map(to: law) map(from: flux)
          flux = pointer->flux();
          return flux;
        }
    """
    result = run_source(text, "main.cpp", cflags=["-O0"])
    assert ([finding.kind for finding in result.findings], result.returncode) == (
        ["compiler-fault"],
        70,
    )


def test_a_race_behind_an_ignored_nowait_argument_says_so(run_source):
    text = """
        int main(int count, char **words) {
          int x = 0;
        #pragma omp target nowait(count > 1) map(x)
          x++;
          return x > 1;
        }
    """
    (finding,) = run_source(text, cflags=["-fopenmp-version=60"]).findings
    assert "if count > 1 was false, this is the compiler's fault" in finding.history[-1]
