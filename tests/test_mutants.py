"""The edits of the mutation check, and how it compares outputs."""

import difflib
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"

C = """\
int main(void) {
  int on_host[4] = {0}, scale = 2, work[2], out[8];
#pragma omp target teams firstprivate(scale) private(work)
  {
    float tile[8][2], sum = 0;
#pragma omp parallel
    {
      const int lane = 0;
      work[0] = 1;
#pragma omp barrier
      for (int i = 0; i < 8; i++) sum += tile[i][lane] * work[0] * scale;
    }
  }
#pragma omp barrier
}
"""
FORTRAN = """\
subroutine smooth(given, scale)
  real :: given(8), scale, work(2, 0:3), total
  !$omp target parallel private(work, total, given) &
  !$omp firstprivate(scale)
  total = 0
  !$omp barrier
  total = total + work(1, 1) * scale
  !$omp end target parallel
end subroutine
"""


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "main.c",
            C,
            {
                (
                    "firstprivate to private",
                    "#pragma omp target teams private(work, scale)",
                ),
                ("lose private", "#pragma omp target teams firstprivate(scale)"),
                ("lose barrier", ""),
                ("shorten a local array", "float tile[(8) - 1][2], sum = 0;"),
                (
                    "shorten a local array",
                    "int on_host[4] = {0}, scale = 2, work[(2) - 1], out[8];",
                ),
                ("drop an initialisation", "float tile[8][2], sum;"),
                ("drop an initialisation", ";"),
            },
        ),
        (
            "main.f90",
            FORTRAN,
            {
                (
                    "firstprivate to private",
                    "!$omp target parallel private(work, total, given, scale)",
                ),
                ("lose private", "!$omp target parallel &"),
                ("lose barrier", ""),
                ("shorten a local array", "real :: given(8), scale, work(2, 0:(3) - 1), total"),
                ("drop an initialisation", "continue"),
            },
        ),
    ],
    ids=["C", "Fortran"],
)
def test_only_a_kernels_own_storage_is_mutated(monkeypatch, tmp_path, name, text, expected):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from mutants import mutants

    (tmp_path / name).write_text(text)
    found = [
        (mutant.change, line[1:].strip())
        for mutant in mutants(tmp_path / name)
        for line in difflib.ndiff(text.splitlines(), mutant.content.decode().splitlines())
        if line.startswith("+")
    ]
    assert sorted(found) == sorted(expected)


@pytest.mark.repeat
def test_a_program_gets_its_flags_and_arguments_and_its_timings_are_ignored(tmp_path):
    (tmp_path / "kernel.h").write_text(
        """
        static void fill(int *out, int unused) {
        #pragma omp target map(from: out[0:N]) firstprivate(unused)
          for (int i = 0; i < N; i++) out[i] = i;
        }
        """
    )
    (tmp_path / "main.c").write_text(
        """
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        #include "kernel.h"
        int main(int count, char **arguments) {
          int *out = calloc(N, sizeof *out);
          fill(out, 0);
          printf("%d in %d ms\\n", out[atoi(arguments[1])], getpid());
        }
        """
    )
    kinds = ["--kind=firstprivate to private", "--kind=drop a clause"]
    command = [sys.executable, BENCHMARKS / "mutations.py", *kinds, "main.c -DN=4 -- 3"]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert [line.strip() for line in lines[-4:]] == [
        *("1 output changes, caught", "1 drop a clause"),
        *("1 same output, silent", "1 firstprivate to private"),
    ]
