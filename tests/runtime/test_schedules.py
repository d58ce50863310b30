"""Every iteration runs once, and the right one is last, for any index type, bounds and chunks."""

import subprocess

import pytest
import schedules

import tofrom
from tofrom.toolchain.build import build_program
from tofrom.toolchain.llvm import find_llvm

CASES = [
    pytest.param(schedules.short_loops(1, 200), "-O1", id="short"),
    pytest.param(schedules.long_loops(1, 10), "-O2", id="long"),
    pytest.param(schedules.short_loops(2, 200), "-O0", id="short-2", marks=pytest.mark.repeat),
    pytest.param(schedules.short_loops(3, 200), "-O2", id="short-3", marks=pytest.mark.repeat),
]


@pytest.mark.parametrize(("text", "level"), CASES)
def test_loops_from_the_compiler_commands(write_source, tmp_path, text, level):
    build_program(write_source(text), tmp_path / "program", [level, "-w"], check=True)
    for options in ([], ["--races"]):
        result = tofrom.run(tmp_path / "program", options=options, timeout=120)
        assert (result.stdout, result.errors) == ("done\n", ()), result.stderr


@pytest.mark.repeat
@pytest.mark.usefixtures("plain_offloading")
@pytest.mark.parametrize(("text", "level"), CASES)
def test_loops_from_plain_clang(write_source, tmp_path, text, level):
    llvm, program = find_llvm(), tmp_path / "program"
    command = [llvm.clang, "-fopenmp", f"-fopenmp-targets={llvm.triple}", level, "-w"]
    subprocess.run([*command, write_source(text), "-o", program], check=True)
    assert tofrom.run(program, timeout=120).stdout == "done\n"
