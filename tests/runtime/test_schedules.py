"""Every iteration runs once, and the right one is last, for any index type, bounds and chunks."""

import subprocess

import pytest
import schedules

import tofrom
from tofrom.toolchain.build import build_program
from tofrom.toolchain.llvm import find_llvm

LONG = schedules.long_loops(1, 10)
SHORT = [
    pytest.param(schedules.short_loops(1, 100), "-O1", id="1"),
    pytest.param(schedules.short_loops(2, 200), "-O0", id="2", marks=pytest.mark.repeat),
    pytest.param(schedules.short_loops(3, 200), "-O2", id="3", marks=pytest.mark.repeat),
]


@pytest.mark.parametrize(("text", "level"), SHORT)
def test_short_loops(write_source, tmp_path, text, level):
    build_program(write_source(text), tmp_path / "program", [level, "-w"], check=True)
    for options in ([], ["--races"]):
        result = tofrom.run(tmp_path / "program", options=options, timeout=120)
        assert (result.stdout, result.errors) == ("done\n", ()), result.stderr


def test_loops_as_long_as_their_type_allows(run_source):
    """Checks would keep the optimiser from summing each chunk at once."""
    assert run_source(LONG, cflags="-O2 -w --no-check").stdout == "done\n"


@pytest.mark.repeat
@pytest.mark.usefixtures("plain_offloading")
@pytest.mark.parametrize(("text", "level"), [*SHORT, pytest.param(LONG, "-O2", id="long")])
def test_loops_from_plain_clang(write_source, tmp_path, text, level):
    llvm, program = find_llvm(), tmp_path / "program"
    command = [llvm.clang, "-fopenmp", f"-fopenmp-targets={llvm.triple}", level, "-w"]
    subprocess.run([*command, write_source(text), "-o", program], check=True)
    assert tofrom.run(program, timeout=120).stdout == "done\n"
