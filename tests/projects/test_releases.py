"""What differs between compiler releases."""

from pathlib import Path

import pytest
from repeats import sampled

from tofrom.errors import UsageError
from tofrom.toolchain.llvm import examine

PROGRAMS = Path(__file__).parents[1] / "programs"
CLANG_19 = "/usr/lib/llvm-19"


@pytest.fixture
def clang_19(monkeypatch):
    try:
        examine(CLANG_19)
    except UsageError as error:
        pytest.skip(f"{error}; .ci/run shows how to install Clang 19 beside 22")
    monkeypatch.setenv("TOFROM_LLVM", CLANG_19)


@pytest.mark.parametrize(
    "name",
    sampled(
        [
            "attachment/mapper_array_released.c",
            "checker/result_never_copied_back.c",
            "checker/scalar_result_lost.c",
            "checker/section_too_short.c",
            "checker/vector_shallow.cpp",
            "constructs/declare_target.c",
            "constructs/host_threads.c",
            "constructs/lambdas.cpp",
            "faults/null_section.c",
            "solvers/jacobi.c",
            "solvers/jagged_rows.c",
            "unified/close_inside_declare_target.c",
        ],
        one_in=4,
    ),
)
def test_clang_19(clang_19, check_case, name):
    check_case(PROGRAMS / name)


def test_a_library_from_clang_19_in_a_program_from_the_default(clang_19, shell, tmp_path):
    source = Path(__file__).parent / "programs" / "scale.c"
    shell("tofrom-cc", "-shared", "-fPIC", source, "-o", "scale.so", cwd=tmp_path)
    (tmp_path / "main.c").write_text("""
        int scale(double *, int, double);
        int main(void) {
          double values[2] = {1, 2};
        #pragma omp target data map(values)
          scale(values, 2, 3);
        #pragma omp target map(values)
          values[1] += 1;
          return values[1];
        }
    """)
    shell("tofrom-cc", "main.c", "./scale.so", cwd=tmp_path, env={"TOFROM_LLVM": ""})
    assert shell("./a.out", cwd=tmp_path, status=7).stderr == ""
