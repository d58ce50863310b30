"""Range tests and rows must change no result, and lose no finding."""

import subprocess

import pytest
from loop_nests import program
from repeats import repeats_after

import tofrom
from tofrom.toolchain.build import build_program
from tofrom.toolchain.llvm import find_llvm

LEVELS = {1: "-O2", 2: "-O3", 3: "-O1"}  # for each seed


@pytest.mark.parametrize("seed", repeats_after(*LEVELS))
def test_random_nests_print_what_clang_does_and_show_planted_reads(seed, tmp_path):
    source, plain, checked = tmp_path / "nests.c", tmp_path / "plain", tmp_path / "checked"
    text = program(seed, nests=16)
    source.write_text(text)
    subprocess.run([find_llvm().clang, "-w", source, "-o", plain], check=True)
    build_program(source, checked, [LEVELS[seed], "-w"], check=True)

    clean = tofrom.run(checked)
    assert (clean.findings, clean.stdout) == ((), subprocess.check_output([plain], text=True))

    found = {(each.kind, each.location.line) for each in tofrom.run(checked, "plant").findings}
    lines = enumerate(text.splitlines(), 1)
    assert found == {("stale-read", number) for number, line in lines if "// planted" in line}


@pytest.mark.fortran
def test_a_collapsed_fortran_loop_shows_its_one_stale_element(check_case):
    check_case(
        """
        program main
          integer :: a(40, 5, 3), b(40, 5, 3), i, j, k, n, c
          n = 40 + command_argument_count()
          a = 1; b = 0
          !$omp target data map(to: a) map(b)
          a(1, 2, 2) = 5
          a(17, 4, 3) = 7
          !$omp target teams distribute parallel do collapse(3) private(c)
          do k = 1, 3
            do j = 1, 5
              do i = 2, n
                c = i + j
                b(i, j, k) = c * min(a(i, 1, k), a(i, j, 2))
                b(i, j, k) = b(i, j, k) + a(i, j, k) ! expect: stale-read
              end do
            end do
          end do
          !$omp end target data
          print '(i0)', sum(b) ! stdout: 14625
        end program
        """,
        name="main.f90",
        cflags=["-O2"],
    )
