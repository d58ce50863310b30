"""Programs on a real GPU: built here, or beforehand into the folder TOFROM_GPU_PROGRAMS."""

import functools
import os
from pathlib import Path

import pytest
from gpu_programs import OWN, Program, programs

import tofrom
from tofrom.devices.cuda.cards import require_cards
from tofrom.errors import DeviceError
from tofrom.toolchain.llvm import has_fortran

PREBUILT = os.environ.get("TOFROM_GPU_PROGRAMS")


@functools.cache
def _cards_or_reason():
    try:
        return require_cards()
    except DeviceError as error:
        return str(error)


@pytest.fixture
def cards():
    found = _cards_or_reason()
    if isinstance(found, str):
        pytest.skip(found)
    return found


def run_on_gpu(program: Program, folder: Path, name: str = "") -> tofrom.Result:
    environment = dict(program.environment)
    path, flags = program.source, ["-fopenmp-version=52", *program.words("flags")]
    if PREBUILT:
        path, flags = Path(PREBUILT, name or program.name), []
        libraries = [PREBUILT, os.environ.get("LD_LIBRARY_PATH", "")]
        environment["LD_LIBRARY_PATH"] = ":".join(filter(None, libraries))
    elif program.is_fortran and not has_fortran():
        pytest.skip("there is no usable Flang")
    options = program.options
    return tofrom.run(path, cflags=flags, options=options, env=environment, cwd=folder, timeout=120)


@pytest.mark.parametrize("program", programs(), ids=lambda program: program.name)
def test_a_program_does_what_it_states(program, cards, tmp_path):
    if program.devices > len(cards):
        pytest.skip("it needs more GPUs")
    result = run_on_gpu(program, tmp_path)
    if "requires unified_shared_memory" in program.text and not cards[0].reaches_pageable_memory:
        assert result.returncode == 70
        assert "cannot reach the host's pageable memory" in result.stderr
        pytest.skip("refused, as it should be: the GPU cannot reach pageable memory")
    program.assert_as_stated(result)


@pytest.mark.parametrize("name", ["reductions", "schedules"])
def test_a_program_from_a_complete_llvm_runs(name, cards, tmp_path):
    if not (PREBUILT and Path(PREBUILT, f"llvm-{name}").exists()):
        pytest.skip("only benchmarks/gpu/prepare.py --peer builds it")
    program = Program(OWN / f"{name}.c")
    result = run_on_gpu(program, tmp_path, f"llvm-{name}")
    assert (result.returncode, result.stdout.splitlines()) == (0, program.values("stdout"))
