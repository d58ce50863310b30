"""Nested derived types give the host-only result, however they are mapped."""

import subprocess

import pytest
from derived_type_programs import Program
from repeats import repeats_after

from tofrom.toolchain.llvm import find_llvm

pytestmark = pytest.mark.fortran


@pytest.mark.parametrize("seed", repeats_after(*range(9)))
def test_generated_program_gives_the_host_result(run_source, write_source, tmp_path, seed):
    source = write_source(Program(seed).text(), "main.f90")
    subprocess.run([find_llvm(fortran=True).flang, source, "-o", "host"], cwd=tmp_path, check=True)
    expected = subprocess.check_output([tmp_path / "host"], text=True)
    result = run_source(source, cflags=[f"-O{seed % 3}"])
    assert (result.returncode, [*result.errors, *result.warnings]) == (0, []), result.stderr
    assert result.stdout == expected
