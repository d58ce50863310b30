"""Building a file of kernels with and without OpenMP, and comparing what each kernel prints."""

import random
import re
import subprocess
from collections import defaultdict
from typing import NamedTuple

import warm_start

import tofrom
from random_kernels.loops import LoopKernel
from random_kernels.regions import ConcurrentKernel, RegionKernel
from tofrom.toolchain.llvm import find_llvm

SAME, NAMED = "same", "compiler-fault"


class Written(NamedTuple):
    number: int
    lines: list[str]
    traits: list[str]


class Verdict(NamedTuple):
    """`outcome` is SAME, NAMED, or what went wrong."""

    kernel: Written
    outcome: str
    detail: str = ""


def generate(dialect, seed, numbers):
    kinds = [LoopKernel] * 8 + [RegionKernel] * 2 + [ConcurrentKernel] * dialect.is_fortran
    for number in numbers:
        kernel = random.Random(f"{seed} {number}").choice(kinds)(dialect, seed, number)
        yield Written(number, kernel.lines(), kernel.traits)


class Trial:
    """`gpu` is the environment of the GPU simulator, or None for the emulated device."""

    def __init__(self, dialect, folder, level, gpu=None):
        self._dialect = dialect
        self._folder = folder
        self._source = folder / f"kernels{dialect.suffix}"
        self._gpu = gpu and gpu | {"FAKE_MULTIPROCESSORS": "1"}
        self._flags = [level, "-fopenmp-version=52", "-w"]
        self._flags += ["-fdo-concurrent-to-openmp=device"] * dialect.is_fortran
        self._flags += ["--no-check", "--offload-arch=sm_90"] * bool(gpu)

    def judge(self, kernels):
        """A kernel that does not build is left out, and the others are built again."""
        starts = self._write(kernels)
        compiler = "tofrom-fortran" if self._dialect.is_fortran else "tofrom-cc"
        arguments = [*self._flags, self._source.name, "-o", "offloaded"]
        build = warm_start.run(compiler, arguments, cwd=self._folder, timeout=600)
        if build.returncode == 0:
            return self._run(kernels, starts)
        if len(kernels) == 1:
            outcome = NAMED if f"error[{NAMED}]" in build.stderr else "does not build"
            return [Verdict(kernels[0], outcome, build.stderr)]
        errors = (line for line in build.stderr.splitlines() if "error" in line or "-->" in line)
        lines = re.findall(rf'{self._source.name}"?:(\d+)', "\n".join(errors))
        blamed = {_kernel_at(starts, int(line)) for line in lines}
        parts = [[each] for each in kernels if each.number in blamed]
        parts.append([each for each in kernels if each.number not in blamed])
        if len(parts) == 1:
            parts = [kernels[::2], kernels[1::2]]
        return [verdict for part in parts if part for verdict in self.judge(part)]

    def _write(self, kernels):
        """Returns the first line of each kernel."""
        numbers = [each.number for each in kernels]
        lines = self._dialect.program([line for each in kernels for line in each.lines], numbers)
        self._source.write_text("\n".join(lines) + "\n")
        starts, start = {}, lines.index(kernels[0].lines[0]) + 1
        for each in kernels:
            starts[each.number] = start
            start += len(each.lines)
        return starts

    def _serial_results(self):
        llvm = find_llvm(fortran=self._dialect.is_fortran)
        compiler = llvm.flang if self._dialect.is_fortran else llvm.clang
        subprocess.run([compiler, "-w", self._source, "-o", "serial"], cwd=self._folder, check=True)
        return _by_kernel(subprocess.check_output([self._folder / "serial", "0"], text=True))

    def _run(self, kernels, starts):
        """After a kernel that ends the run, the program is started again at the next one."""
        expected, verdicts = self._serial_results(), []
        while kernels:
            result = tofrom.run(
                self._folder / "offloaded",
                str(kernels[0].number),
                options=["--device=cuda"] * bool(self._gpu),
                env=self._gpu,
                cwd=self._folder,
                timeout=300,
            )
            if "could not load" in result.stderr:
                return [Verdict(kernels[0], "does not load", result.stderr[-500:])]
            printed = _by_kernel(result.stdout)
            alarms = {
                _kernel_at(starts, each.location.line): each
                for each in result.errors + result.warnings
            }
            ended = next(
                (at for at, each in enumerate(kernels) if "end" not in printed[each.number]),
                len(kernels),
            )
            for each in kernels[: ended + 1]:
                ours, serial = printed[each.number], expected[each.number]
                if alarm := alarms.pop(each.number, None):
                    verdicts.append(Verdict(each, alarm.kind, alarm.message))
                elif "end" not in ours:
                    verdicts.append(Verdict(each, "ends the run", result.stderr[-500:]))
                else:
                    outcome = SAME if ours == serial else "differs"
                    verdicts.append(Verdict(each, outcome, f"{ours} for {serial}"))
            if None in alarms:
                verdicts.append(Verdict(kernels[0], "finding without a line", result.stderr))
            kernels = kernels[ended + 1 :]
        return verdicts


def _kernel_at(starts, line):
    return max((number for number, start in starts.items() if start <= line), default=None)


def _by_kernel(output):
    printed = defaultdict(list)
    for number, value in map(str.split, output.splitlines()):
        printed[int(number)].append(value)
    return printed
