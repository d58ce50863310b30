"""The compiler commands under -fopenacc: options, errors, dependency files and other builds."""

import shutil

import pytest

MAIN = "int main(void) {{\n  int a[4], n = 4;\n{}\n  for (int i = 0; i < n; i++) a[i] = i;\n}}\n"


@pytest.mark.parametrize(
    ("directive", "status", "words"),
    [
        ("paralel loop", 2, "`paralel` is not an OpenACC directive; did you mean `parallel`?"),
        ("parallel loop copy(a", 2, "brackets do not match"),
        ("parallel loop copyin(b)", 2, "`b` is not a variable here"),
        ("kernels firstprivate(n)", 2, "`firstprivate` is not a clause of `kernels`"),
        ("parallel loop reduction(n)", 2, "`reduction` needs one of"),
        ("update async", 2, "does not say what it acts on"),
        ("routine(main) seq bind(other)", 70, "does not support OpenACC's `bind` clause"),
    ],
)
def test_a_bad_directive_is_named_at_its_line(
    shell, write_source, tmp_path, directive, status, words
):
    write_source(MAIN.format(f"#pragma acc {directive}"))
    said = shell("tofrom-cc", "-fopenacc", "-c", "main.c", cwd=tmp_path, status=status).stderr
    assert said.startswith("tofrom: main.c:3: ")
    assert words in said


def test_default_none_wants_each_array_listed(shell, write_source, tmp_path):
    write_source(MAIN.format("#pragma acc parallel loop default(none)"))
    said = shell("tofrom-cc", "-fopenacc", "-c", "main.c", cwd=tmp_path, status=2).stderr
    assert "main.c:4: error: under `default(none)`, `a` must be in a data clause" in said


@pytest.mark.fortran
def test_a_region_without_its_end_is_named(shell, write_source, tmp_path):
    write_source("program p\n  real :: a(4)\n  !$acc kernels\n  a = 1\nend program\n", "main.f90")
    said = shell("tofrom-fortran", "-acc", "-c", "main.f90", cwd=tmp_path, status=2).stderr
    assert "main.f90:3: error: this `kernels` has no `end kernels`" in said


def test_nvidias_options_includes_and_dependencies(shell, write_source, tmp_path):
    """The OpenMP that the file has for another compiler must stay off, as it would there."""
    write_source("#pragma acc parallel loop copyout(a[0:N])\n", "loop.h")
    write_source("""
        #include <stdio.h>
        #define N 4
        int main(void) {
          int a[N];
        #pragma omp target teams distribute parallel for
        #if _OPENACC >= 202211 && !defined _OPENMP
        #include "loop.h"
        #endif
          for (int i = 0; i < N; i++) a[i] = i;
          printf("%d\\n", a[3]);
        }
    """)
    options = ["-acc=gpu", "-gpu=fastmath", "-Minfo=accel", "-fast", "-Wall", "-Werror", "-MMD"]
    shell("tofrom-cc", *options, "-c", "main.c", cwd=tmp_path)
    assert (tmp_path / "main.d").read_text().split() == ["main.o:", "main.c", "loop.h"]
    assert b"/edited/" not in (tmp_path / "main.o").read_bytes()  # which is our scratch folder
    shell("tofrom-cc", "-acc", "main.o", "-o", "main", cwd=tmp_path)
    assert shell("tofrom", "run", "--require-checks", "./main", cwd=tmp_path).stdout == "3\n"


@pytest.mark.fortran
def test_routines_and_declared_variables_reach_other_files(shell, write_source, tmp_path):
    module = """
        module tables
          integer, allocatable :: table(:)
          integer :: found
          !$acc declare create(table, found)
        contains
          integer function entry(i)
            !$acc routine seq
            entry = table(i)
          end function
        end module
    """
    setup = "subroutine setup\n  use tables\n  allocate(table(3))\nend subroutine\n"
    main = """
        program main
          use tables
          call setup
          table = [4, 5, 6]
          !$acc update device(table)
          !$acc serial
          found = entry(2)
          !$acc end serial
          !$acc update self(found)
          print '(i0)', found
          deallocate(table)
        end program
    """
    names = ["tables.f90", "setup.f90", "main.f90"]
    for text, name in zip((module, setup, main), names, strict=True):
        write_source(text, name)
    shell("tofrom-fortran", "-fopenacc", *names, "-o", "main", cwd=tmp_path)
    result = shell("./main", cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("5\n", "")


@pytest.mark.repeat
@pytest.mark.fortran
@pytest.mark.skipif(not shutil.which("cmake"), reason="there is no cmake")
def test_cmake_finds_openacc(shell, write_source, tmp_path):
    project = """
        cmake_minimum_required(VERSION 3.16)
        project(found C Fortran)
        find_package(OpenACC REQUIRED)
        add_executable(main main.c)
        target_link_libraries(main OpenACC::OpenACC_C)
    """
    write_source(project, "CMakeLists.txt")
    write_source(MAIN.format("#pragma acc parallel loop"))
    compilers = {"CC": "tofrom-cc", "FC": "tofrom-fortran"}
    flags = [f"-DOpenACC_{language}_FLAGS=-fopenacc" for language in ("C", "Fortran")]
    shell("cmake", "-B", "build", *flags, cwd=tmp_path, env=compilers)
    shell("cmake", "--build", "build", cwd=tmp_path)
    shell("tofrom", "run", "--require-checks", "build/main", cwd=tmp_path)


def test_managed_memory_needs_no_data_clause(check_case):
    check_case("""
        // flags: -acc -gpu=managed
        // stdout: 3
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
          int *a = malloc(4 * sizeof *a);
        #pragma acc parallel loop
          for (int i = 0; i < 4; i++) a[i] = i;
          printf("%d\\n", a[3]);
        }
    """)


@pytest.mark.fortran
def test_preprocessing_first_keeps_the_directives(shell, write_source, tmp_path):
    """CMake builds Fortran in these two steps for Ninja."""
    source = "integer :: a(4)\n!$acc kernels\na = 3\n!$acc end kernels\nprint '(i0)', a(2)\nend\n"
    write_source(source, "main.F90")
    shell("tofrom-fortran", "-fopenacc", "-E", "main.F90", "-o", "plain.f90", cwd=tmp_path)
    shell("tofrom-fortran", "-fopenacc", "plain.f90", "-o", "main", cwd=tmp_path)
    assert shell("tofrom", "run", "--require-checks", "./main", cwd=tmp_path).stdout == "3\n"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("main.c", MAIN.format("#pragma acc parallel loop").replace("a[i] = i", "break")),
        pytest.param(
            "main.f90",
            "integer i\n!$acc parallel loop\ndo i = 1, 4; if (i == 2) exit\nend do\nend\n",
            marks=pytest.mark.fortran,
        ),
    ],
)
def test_the_compilers_own_refusals_show_no_openmp(shell, write_source, tmp_path, name, source):
    write_source(source, name)
    command = "tofrom-cc" if name == "main.c" else "tofrom-fortran"
    said = shell(command, "-fopenacc", "-c", name, cwd=tmp_path, status=1).stderr
    assert f"{name}:{4 if name == 'main.c' else 3}:" in said
    assert not [each for each in ("openmp", "omp ", "teams") if each in said.lower()]


@pytest.mark.fortran
def test_one_directive_at_one_line_in_both_languages(shell, write_source, tmp_path):
    write_source("void c_(void) {\nint a[2] = {0};\n#pragma acc data copy(a)\n{}\n}\n", "c.c")
    write_source("integer :: a(2) = 0\ncall c\n!$acc data copy(a)\n!$acc end data\nend\n", "f.f90")
    shell("tofrom-cc", "-fopenacc", "-c", "c.c", cwd=tmp_path)
    shell("tofrom-fortran", "-fopenacc", "f.f90", "c.o", "-o", "main", cwd=tmp_path)
    assert shell("./main", cwd=tmp_path).returncode == 0
