"""Builds the programs in programs/, whose calls of `mark` stand in for directives."""

import functools
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from tofrom.debuginfo.variables import Shape, find_shape
from tofrom.toolchain.llvm import find_llvm

PROGRAMS = Path(__file__).parent / "programs"


class Built:
    def __init__(self, binary: Path, source: Path) -> None:
        self.binary = str(binary)
        self._lines = source.read_text().splitlines()
        output = subprocess.run([binary], capture_output=True, text=True, check=True).stdout
        self.marks = dict(map(int, line.split()) for line in output.splitlines())

    def line(self, text: str) -> int:
        return next(number for number, line in enumerate(self._lines, 1) if text in line)

    def shape(self, mark: int, expression: str, line: int = 0) -> Shape | None:
        return find_shape(self.binary, self.marks[mark], expression, line)


@pytest.fixture(scope="session")
def build(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Built]:
    """`build("-O1 -g", "a.c", "b.c")`. The last source is the one whose lines are looked up."""

    @functools.cache
    def build(flags: str, *names: str) -> Built:
        folder = tmp_path_factory.mktemp("built")
        fortran = names[0].endswith(".f90")
        llvm = find_llvm(fortran=fortran)
        compiler = [llvm.flang] if fortran else [llvm.clang]
        if names[0].endswith(".cpp"):
            compiler.append("--driver-mode=g++")
        sources = [PROGRAMS / name for name in names]
        subprocess.run([llvm.clang, "-fPIE", "-c", PROGRAMS / "mark.c"], cwd=folder, check=True)
        command = [*compiler, *flags.split(), "-fPIE", "-pie", *sources, "mark.o", "-o", "program"]
        subprocess.run(command, cwd=folder, check=True)
        return Built(folder / "program", sources[-1])

    return build
